# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# make fuzz, and the build under ASan and UBSan that it shares with the tests.

SAN := build/sanitized
# The last flag lets NULL + 0 be the end of an empty vector.
SANITIZE := -O1 -gline-tables-only -fno-omit-frame-pointer \
	    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-delete-null-pointer-checks
SANITIZED_LIBRARY := $(SAN)/libbloomctl.a
SANITIZED_TESTS := $(TEST_PROGRAMS:build/%=$(SAN)/%)
FUZZERS ?= $(basename $(notdir $(filter-out %/fuzz.c,$(wildcard selftests/fuzz/*.c))))
FUZZ_PROGRAMS := $(FUZZERS:%=$(SAN)/selftests/fuzz/%)
FUZZ_SECONDS ?= 600

.PHONY: fuzz

$(SAN)/user/lib/datapath/loader.o: $(BPF_SKELETONS)

$(SAN)/%.o: %.c
	$(call say,CC)
	mkdir -p $(@D)
	$(CLANG) $(USER_FLAGS) $(SANITIZED_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link \
		-MMD -MP -c $< -o $@

$(SANITIZED_LIBRARY): $(LIB_SOURCES:%.c=$(SAN)/%.o)
	$(call say,AR)
	$(RM) $@
	$(AR) rcs $@ $^

$(FUZZ_PROGRAMS): %: %.o $(SAN)/selftests/fuzz/fuzz.o $(SANITIZED_LIBRARY)
	$(call say,LD)
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer $^ $(LIB_LIBS) -o $@

$(SAN)/selftests/%.o: SANITIZED_FLAGS := $(TEST_FLAGS)
$(SANITIZED_TESTS:=.o): $(TOOLS)/done $(SKELETONS)
$(SANITIZED_TESTS): %: %.o $(TEST_LIB:build/%=$(SAN)/%)
$(SAN)/selftests/stress: $(SAN)/selftests/kernel/steps.o
$(SAN)/bloomctl: $(CLI_SOURCES:%.c=$(SAN)/%.o)
$(SAN)/bloomctl $(SANITIZED_TESTS): $(SANITIZED_LIBRARY)
	$(call say,LD)
	$(CLANG) $(SANITIZE) $(filter %.o,$^) $(SANITIZED_LIBRARY) $(LIB_LIBS) -o $@

test-programs: $(SAN)/bloomctl $(FUZZ_PROGRAMS)

fuzz:
	selftests/rig/install.sh fuzz
	$(MAKE) $(JOBS) build/bloomctl $(FUZZ_PROGRAMS)
	for name in $(FUZZERS); do \
		selftests/rig/sandbox.sh selftests/fuzz/run.sh $$name \
			-max_total_time=$(FUZZ_SECONDS) || exit; \
	done

-include $(shell find $(SAN) -name '*.d' 2>/dev/null)
