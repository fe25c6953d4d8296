"""What a core takes of an FPGA, by estimate and by synthesis."""
