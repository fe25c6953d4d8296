"""From Amaranth components to RTLIL and Verilog, with the Yosys that comes with the package."""
