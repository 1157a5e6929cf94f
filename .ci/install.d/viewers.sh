# Graphviz, Mermaid and a browser, with which the tests draw athrun's graphs and open its report.
debian chromium graphviz fonts-dejavu-core
export ATHRUN_TEST_MERMAID="$CI_TOOLS/mermaid13/node_modules/mermaid/dist/mermaid.min.js"
[ -e "$ATHRUN_TEST_MERMAID" ] ||
  npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$CI_TOOLS/mermaid13" mermaid@13.0.0
