// Drives the register bus of a compiled design. The clock loop is here because a call from
// Python for each clock would cost more than the clock itself.
#include <cxxrtl/cxxrtl_vcd.h>

#include <cstdio>

#include "design.cc"

#define EXPORT extern "C" __attribute__((visibility("default")))

// Keep in step with compiled_bus.py.
enum Opcode : uint32_t { WRITE, READ, WAIT };
constexpr int64_t HUNG = -1;
constexpr int CLOCKS_TO_ANSWER = 1 << 16;

struct Bench {
  cxxrtl_design::p_top top;
  cxxrtl::debug_items items;
  cxxrtl::vcd_writer vcd;
  FILE *trace = nullptr;
  uint64_t clocks = 0;

  void sample(uint64_t time) {
    top.step();
    vcd.sample(time);
    fwrite(vcd.buffer.data(), 1, vcd.buffer.size(), trace);
    vcd.buffer.clear();
  }

  // Logic settles once a cycle, with the clock low and the next inputs already in place.
  void settle() {
    top.p_clk.set(false);
    top.step();
    if (trace) sample(10 * clocks);
  }

  void rise() {
    top.p_clk.set(true);
    top.eval();
    top.commit();
    if (trace) sample(10 * clocks + 5);
    clocks++;
  }

  bool access(bool write, uint32_t address, uint32_t &data) {
    top.p_bus____valid.set(true);
    top.p_bus____write.set(write);
    top.p_bus____address.set(address);
    top.p_bus____write__data.set(data);
    for (int waited = 0; waited < CLOCKS_TO_ANSWER; waited++) {
      settle();
      bool ready = top.p_bus____ready.get<bool>();
      data = top.p_bus____read__data.get<uint32_t>();
      rise();
      if (ready) return true;
    }
    return false;
  }
};

EXPORT Bench *bench_open(const char *trace) {
  Bench *bench = new Bench;
  bench->top.debug_info(&bench->items, nullptr, "top ");
  if (trace) {
    bench->trace = fopen(trace, "w");
    if (!bench->trace) {
      delete bench;
      return nullptr;
    }
    bench->vcd.timescale(1, "ns");
    bench->vcd.add_without_memories(bench->items);
  }
  bench->top.p_rst.set(true);
  bench->settle();
  bench->rise();
  bench->top.p_rst.set(false);
  return bench;
}

// Gives false if the trace could not be written whole.
EXPORT bool bench_close(Bench *bench) {
  bool whole = !bench->trace || (!ferror(bench->trace) & (fclose(bench->trace) == 0));
  delete bench;
  return whole;
}

// The width of a register, or of a memory's rows; 0 if nothing has this name.
EXPORT size_t bench_width(Bench *bench, const char *name) {
  return bench->items.count(name) ? bench->items[name].width : 0;
}

// Set a register or a whole memory. Gives false unless `count` words are just what it holds.
EXPORT bool bench_deposit(Bench *bench, const char *name, const uint32_t *words, size_t count) {
  if (!bench->items.count(name)) return false;
  const cxxrtl::debug_item &item = bench->items[name];
  if (count != item.depth * ((item.width + 31) / 32)) return false;
  std::copy(words, words + count, item.curr);
  if (item.next) std::copy(words, words + count, item.next);
  return true;
}

// Each row of the script is an opcode, an address, and a word: the data to write, the place for
// the data read, or the mask to wait on. Gives the number of rows done after about `budget` clocks.
EXPORT int64_t bench_run(Bench *bench, uint32_t (*script)[3], int64_t rows, uint64_t budget) {
  uint64_t end = bench->clocks + budget;
  int64_t row = 0;
  while (row < rows && bench->clocks < end) {
    auto &[opcode, address, word] = script[row];
    uint32_t data = word;
    if (!bench->access(opcode == WRITE, address, data)) return HUNG;
    if (opcode == READ) word = data;
    if (opcode != WAIT || !(data & word)) row++;
  }
  return row;
}
