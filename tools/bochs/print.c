// Copies its input to the I/O port that Bochs prints. An emulated serial line is far slower.
#include <sys/io.h>
#include <unistd.h>

int main() {
    char buffer[4096];
    ssize_t length;
    if (ioperm(0xe9, 1, 1)) return 1;
    while ((length = read(0, buffer, sizeof buffer)) > 0) outsb(0xe9, buffer, length);
}
