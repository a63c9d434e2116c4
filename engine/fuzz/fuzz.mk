# libFuzzer targets, with ASan and UBSan. From the top of the tree:
#     make -C engine -f fuzz/fuzz.mk fuzzers
BUILD ?= ../build/fuzz
CC = clang
# The targets build well-formed datagrams themselves, so tracing comparisons would only slow them.
COVERAGE = -fno-sanitize-coverage=trace-cmp
CFLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all $(COVERAGE)
include Makefile

.PHONY: fuzzers
fuzzers: $(patsubst fuzz/%.c,$(BUILD)/fuzz-%,$(wildcard fuzz/*.c))

# A target replaces a function of the engine by defining __wrap_NAME.
wrapped = $(shell sed -n 's/^[a-z].* __wrap_\([a-z_]*\).*/-Wl,--wrap=\1/p' $(1))

$(BUILD)/fuzz-%: fuzz/%.c fuzz/input.h $(LIBRARY)
	$(COMPILE) -fsanitize=fuzzer -no-pie $(call wrapped,$<) -o $@ $< $(LIBRARY) $(LDLIBS)
