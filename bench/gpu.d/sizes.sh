# Lengths and loops on the device, hand-written work and CUB on arrays, and a CPU task shared among all the cores.
package=services/kernelrunnersvc

build() { build_tests $package; }

run() {
  must run_tests $package -test.v -test.run='CUB' &
  must run_tests $package -test.run='Count|Loop|Rounds|Work|MisusedStreams'
  wait
  must run_tests $package -test.run='^$' -test.bench='Counts|Repeat|Sharing' -test.benchtime=1x
  echo "target: a speed-up of 10 on 16 cores, for 1000 steps"
}
