// A board top, and the UART of a host at the other end of its two wires.
#include <cstdint>
#include <deque>

#include "design.cc"

constexpr int FRAME_BITS = 10;

struct Board {
    cxxrtl_design::p_top top;
    // Both UARTs keep time in clocks of the board, with fractions, so the host's baud may be off.
    double bit_clocks = 0;
    std::deque<uint8_t> unsent;
    unsigned sending = 0, receiving = 0;
    int bits_received = -1;
    double send_in = 0, sample_in = 0;

    void drive_rx() {
        if (--send_in > 0) return;
        if (!sending && !unsent.empty()) {
            sending = (0x100u | unsent.front()) << 1;
            unsent.pop_front();
        }
        top.p_rx.set<bool>(sending ? sending & 1 : 1);
        sending >>= 1;
        send_in += bit_clocks;
    }

    // The byte that this clock completes, or -1.
    int watch_tx() {
        bool level = top.p_tx.get<bool>();
        if (bits_received < 0) {
            if (level) return -1;
            bits_received = receiving = 0;
            sample_in = bit_clocks / 2;
        }
        if (--sample_in >= 0) return -1;
        sample_in += bit_clocks;
        receiving |= level << bits_received;
        if (++bits_received < FRAME_BITS) return -1;
        bits_received = -1;
        return level ? receiving >> 1 & 0xFF : -1;
    }

    // Logic settles once a cycle. A new level on rx need not, as it goes straight to a flip-flop.
    void clock() {
        top.p_clk.set<bool>(true);
        top.eval();
        top.commit();
        top.p_clk.set<bool>(false);
        top.step();
    }
};

#pragma GCC visibility push(default)
extern "C" {

Board *board_new(double bit_clocks) {
    auto board = new Board;
    board->bit_clocks = bit_clocks;
    board->top.p_rx.set<bool>(true);
    board->top.step();
    board->clock();
    return board;
}

void board_delete(Board *board) { delete board; }

void board_send(Board *board, const uint8_t *data, size_t count) {
    board->unsent.insert(board->unsent.end(), data, data + count);
}

void board_hold(Board *board, bool button, bool reset) {
    board->top.p_button.set<bool>(button);
    board->top.p_rst.set<bool>(reset);
    board->top.step();
}

// Record the LEDs and the scope pins after each clock. Returns the number of bytes received.
size_t board_run(Board *board, size_t clocks, uint8_t *received, uint8_t *leds, uint8_t *scope) {
    size_t count = 0;
    for (size_t clock = 0; clock < clocks; clock++) {
        board->drive_rx();
        board->clock();
        int byte = board->watch_tx();
        if (byte >= 0) received[count++] = byte;
        leds[clock] = board->top.p_leds.get<uint8_t>();
        scope[clock] = board->top.p_scope.get<uint8_t>();
    }
    return count;
}

size_t board_unsent(Board *board) { return board->unsent.size(); }
}
#pragma GCC visibility pop
