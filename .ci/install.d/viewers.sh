# Graphviz, Mermaid, a browser and a PDF reader, with which the tests draw graphs, and open the report and the plots.
debian chromium graphviz fonts-dejavu-core poppler-utils
export ATHRUN_TEST_MERMAID="$CI_TOOLS/mermaid13/node_modules/mermaid/dist/mermaid.min.js"
[ -e "$ATHRUN_TEST_MERMAID" ] ||
  npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$CI_TOOLS/mermaid13" mermaid@13.0.0
