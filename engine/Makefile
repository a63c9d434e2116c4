# Builds $(BUILD)/udpmon-engine. CC, CPPFLAGS, CFLAGS and LDFLAGS are the caller's.
BUILD ?= ../build/engine
CFLAGS ?= -O2 -g -fstack-protector-strong
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wvla $(WERROR)
COMPILE = $(CC) -std=c11 -D_GNU_SOURCE -I. $(WARNINGS) $(CPPFLAGS) $(CFLAGS)

LIBRARY = $(patsubst %.c,$(BUILD)/%.o,$(filter-out main.c,$(wildcard *.c)))

$(BUILD)/udpmon-engine: $(BUILD)/main.o $(LIBRARY)
	$(COMPILE) $(LDFLAGS) -o $@ $^

# Drivers for tests, fuzzers and benchmarks: make $(BUILD)/NAME builds harness/NAME.c.
$(BUILD)/%: harness/%.c $(LIBRARY)
	$(COMPILE) $(LDFLAGS) -o $@ $^

$(BUILD)/%.o: %.c $(wildcard *.h) Makefile
	@mkdir -p $(BUILD)
	$(COMPILE) -c -o $@ $<
