# Planning 10,000 shards, and merging 10 and 1,000.
build() { build_athrun; }

measure() {
  export PATH=$bin:$PATH
  must limited bench/batch.sh plan "$sample"
  must limited bench/batch.sh merge "$sample"
}
