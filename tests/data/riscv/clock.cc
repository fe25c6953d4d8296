#include "Vsoc.h"
#include "verilated.h"

int main() {
  for (Vsoc soc; !Verilated::gotFinish(); soc.clk = !soc.clk) soc.eval();
}
