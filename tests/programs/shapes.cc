// A program with branches, compound conditions, indirect and virtual calls, and copies.
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Shape {
  virtual int area(int size) const = 0;
};
struct Square : Shape {
  int area(int size) const override { return size * size; }
};
struct Triangle : Shape {
  int area(int size) const override { return size * size / 2; }
};

static int twice(int x) { return 2 * x; }
static int negated(int x) { return -x; }

// Each copy has enough statements for its front-end hash to be a digest.
#define CLASSIFY(name, extra)                            \
  __attribute__((noinline)) int name(int x) {            \
    int score = 0;                                       \
    if (x % 2 == 0 && x % 3 == 0) score += 1;            \
    if (x > 40 || x % 7 == 1) score += 2;                \
    for (int i = 0; i < x % 5; i++) score += i;          \
    while (x > 10) x /= 3;                               \
    extra;                                               \
    return score + (x == 4 ? 1 : 0);                     \
  }
CLASSIFY(first, )
CLASSIFY(second, if (x < 3) score++)
CLASSIFY(third, do x--; while (x > 2))

int never_called(int x) { return x ? 1 : 2; }

int main(int, char **arguments) {
  int rounds = atoi(arguments[1]), sum = 0;
  Square square;
  Triangle triangle;
  char from[64] = {1}, to[64];
  for (int i = 0; i < rounds; i++) {
    Shape *volatile shape = i % 4 ? (Shape *)&square : &triangle;
    int (*volatile step)(int) = i % 5 ? twice : negated;
    memcpy(to, from, i % 6 ? 8 : 1 + rounds % 2);
    sum += shape->area(i % 9) + step(i) + first(i) + second(i) + third(i) + to[0];
  }
  printf("%d\n", sum);
}
