// A PicoRV32, its RAM, an exported core and a port to the test, on one Wishbone bus.
module soc(input clk);
    reg [3:0] boot = 0;
    wire reset = !boot[3];
    always @(posedge clk) boot <= boot + {3'b0, reset};

    wire [31:0] address, written, core_data;
    wire [3:0] select;
    wire write, strobe, cycle, trap, core_ack, core_error, irq;
    wire to_ram = address[31:28] == 0, to_test = address[31:28] == 1, to_core = address[31:28] == 4;
    reg [31:0] ram [0:16383], data;
    reg ack = 0;
    initial $readmemh("firmware.hex", ram);

    picorv32_wb #(.ENABLE_FAST_MUL(1), .ENABLE_DIV(1), .BARREL_SHIFTER(1), .STACKADDR(65536)) cpu(
        .wb_clk_i(clk), .wb_rst_i(reset), .trap(trap), .irq(0),
        .wbm_adr_o(address), .wbm_dat_o(written), .wbm_dat_i(to_core ? core_data : data),
        .wbm_we_o(write), .wbm_sel_o(select), .wbm_stb_o(strobe), .wbm_cyc_o(cycle),
        .wbm_ack_i(ack | core_ack));

    onn core(
        .wb_clk_i(clk), .wb_rst_i(reset), .irq(irq),
        .wb_adr_i(address[16:2]), .wb_dat_i(written), .wb_dat_o(core_data), .wb_sel_i(select),
        .wb_we_i(write), .wb_cyc_i(cycle), .wb_stb_i(strobe & to_core),
        .wb_ack_o(core_ack), .wb_err_o(core_error));

    // The test's port prints what is written to it, and reads as irq.
    integer lane, clocks = 0;
    always @(posedge clk) begin
        ack <= cycle && strobe && !to_core && !ack;
        data <= to_ram ? ram[address[15:2]] : {31'b0, irq};
        if (ack && write && to_test)
            $display("word %0d", written);
        for (lane = 0; lane < 4; lane = lane + 1)
            if (ack && write && to_ram && select[lane])
                ram[address[15:2]][8 * lane +: 8] <= written[8 * lane +: 8];
        clocks <= clocks + 1;
        if (!reset && (trap || core_error) || clocks == 50_000_000) begin
            $display("ended after %0d clocks", clocks);
            $finish;
        end
    end
endmodule
