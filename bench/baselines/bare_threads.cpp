// The least that a machine needs for a graph's work: two threads that take whole events and spin
// through the algorithms' times, with no scheduler and no event store. Prints the seconds taken.
//
//   g++ -O2 -std=c++20 -pthread bare_threads.cpp -o bare_threads && ./bare_threads EVENTS < seconds.txt
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <thread>
#include <vector>

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

int main(int argc, char** argv) {
  std::vector<Clock::duration> times;
  for (double seconds; std::cin >> seconds;) times.push_back(std::chrono::round<Clock::duration>(Seconds(seconds)));
  std::atomic<int> left = argc > 1 ? std::atoi(argv[1]) : 100;
  auto work = [&] {
    while (left-- > 0)
      for (auto time : times)
        for (auto deadline = Clock::now() + time; Clock::now() < deadline;) {
        }
  };
  auto begin = Clock::now();
  std::thread second(work);
  work();
  second.join();
  std::cout << Seconds(Clock::now() - begin).count() << '\n';
}
