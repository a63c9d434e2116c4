# Builds $(BUILD)/udpmon-engine. CC, CPPFLAGS, CFLAGS and LDFLAGS are the caller's.
BUILD ?= ../build/engine
CFLAGS ?= -O2 -g -fstack-protector-strong
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wvla $(WERROR)
COMPILE = $(CC) -std=c11 -D_GNU_SOURCE -pthread -I. $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
# Before glibc 2.34, dlopen was in a library of its own.
LDLIBS = -ldl

SOURCES = $(wildcard core/*.c io/*.c disk/*.c tx/*.c rx/*.c control/*.c)
LIBRARY = $(patsubst %.c,$(BUILD)/%.o,$(filter-out control/main.c,$(SOURCES)))

$(BUILD)/udpmon-engine: $(BUILD)/control/main.o $(filter-out %/io/sim.o,$(LIBRARY))
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# Drivers for tests, fuzzers and benchmarks: make $(BUILD)/NAME builds harness/NAME.c.
$(BUILD)/%: harness/%.c $(LIBRARY)
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(LDLIBS)
.SECONDARY: $(LIBRARY)

$(BUILD)/%.o: %.c $(wildcard */*.h) Makefile
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<
