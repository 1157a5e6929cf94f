"""Small models of every objective and booster that athrun reads, trained by XGBoost."""
import numpy as np, xgboost
from answers import ROWS, answer_xgboost, features, rng


def write(folder):
    xgboost.set_config(verbosity=0)
    x = features((300, 5))
    x[:, 4] = rng.integers(0, 9, len(x))
    x[rng.random(x.shape) < 0.1] = np.nan
    signal = np.nan_to_num(x[:, 0] + np.sin(2 * x[:, 4]) - x[:, 1] * x[:, 2] / 2, nan=0.7)
    binary, positive, classes = signal > 0.4, np.exp(signal / 4), np.digitize(signal, [-1, 0, 1])
    rows = x[:ROWS].copy()
    rows[:5, 4] = [-1, -0.5, 2.5, 40, 1e9]  # no categories

    def train(name, label, endings=("ubj",), rounds=4, types=None, **parameters):
        data = xgboost.DMatrix(x, label, feature_types=types, enable_categorical=True)
        data.set_info(label_lower_bound=positive, label_upper_bound=positive)
        booster = xgboost.train({"max_depth": 4, "nthread": 1, **parameters}, data, rounds)
        for ending in endings:
            booster.save_model(path := folder / f"{name}.{ending}")
            answer_xgboost(path, rows)

    for label, objectives in (
        (signal, "reg:squarederror reg:pseudohubererror reg:absoluteerror"),
        (binary, "binary:logistic binary:logitraw binary:hinge reg:logistic rank:pairwise rank:ndcg rank:map"),
        (positive, "reg:squaredlogerror count:poisson reg:gamma reg:tweedie survival:cox survival:aft"),
    ):
        for objective in objectives.split():
            train(objective.replace(":", "_"), label, objective=objective)
    both, targets = ("json", "ubj"), np.c_[signal, positive, classes]
    train("softprob", classes, both, objective="multi:softprob", num_class=4)
    train("softmax", classes, objective="multi:softmax", num_class=4)
    train("quantiles", signal, objective="reg:quantileerror", quantile_alpha=[0.1, 0.9])
    train("targets", targets, both)
    train("vector_leaves", targets, both, multi_strategy="multi_output_tree")
    train("forest", classes, objective="multi:softprob", num_class=4, num_parallel_tree=3, subsample=0.6)
    train("categories", signal, both, types=list("qqqqc"), max_cat_to_onehot=1)
    train("one_hot", signal, types=list("qqqqc"), max_cat_to_onehot=20)
    train("pruned", signal, tree_method="exact", gamma=20)
    train("stumps", signal, gamma=1e9)
    train("no_trees", binary, rounds=0, objective="binary:logistic", base_score=0.2)
    train("dart", binary, both, objective="binary:logistic", booster="dart", rate_drop=0.5, one_drop=1)
    train("linear", classes, both, objective="multi:softprob", num_class=4, booster="gblinear")
