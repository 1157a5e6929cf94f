conda_env lint bin/golangci-lint golangci-lint
export PATH="$PATH:$CI_TOOLS/lint/bin"
