// Word count in one program: `wordcount map` and `wordcount reduce`.
#include <iostream>
#include <string>

static void map() {
  for (std::string word; std::cin >> word;) std::cout << word << "\t1\n";
}

static void reduce() {
  std::string current, word;
  long long total = 0;
  for (long long count; std::cin >> word >> count; total += count) {
    if (word == current) continue;
    if (!current.empty()) std::cout << current << '\t' << total << '\n';
    current = word;
    total = 0;
  }
  if (!current.empty()) std::cout << current << '\t' << total << '\n';
}

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  const std::string role = argc == 2 ? argv[1] : "";
  if (role != "map" && role != "reduce") {
    std::cerr << "usage: wordcount map|reduce\n";
    return 2;
  }
  role == "map" ? map() : reduce();
  return std::cout.flush() ? 0 : 1;
}
