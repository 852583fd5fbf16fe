# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# make demo, test, test-long and lint, and what the other targets share.

CACHE := build/cache
KERNELS := 6.1 6.12
TOOLS := $(CACHE)/linux-tools
JOBS := -j$(shell nproc)

TEST_FLAGS := -isystem $(TOOLS)/tools/testing/selftests -isystem build/selftests/bench \
	      -isystem build/selftests/tools \
	      -Wno-unused-parameter -Wno-sign-compare -Wno-shadow -Wno-missing-prototypes \
	      -Wno-missing-field-initializers
TEST_LIB := $(patsubst %.c,build/%.o,$(wildcard selftests/lib/*.c))
TEST_PROGRAMS := $(patsubst %.c,build/%,$(wildcard selftests/*.c))
TEST_TOOLS := $(patsubst %.c,build/%,$(filter-out %.bpf.c,$(wildcard selftests/tools/*.c)))
SENDING_TOOLS := build/selftests/tools/probe build/selftests/tools/scatter
BENCH_PROGRAMS := $(patsubst %.c,build/%,$(wildcard selftests/bench/*_cost.c))
GUEST_MODULES := $(KERNELS:%=build/kmod-%/bloom.ko)

C_FILES := $(shell find bpf kmod user selftests -name '*.[ch]')
KERNEL_FILES := $(filter kmod/% selftests/module/%,$(C_FILES))

.PHONY: demo test test-long lint test-programs

$(CACHE)/%/done:
	selftests/rig/unpack.sh $* $(@D)

build/selftests/%.o: WARNINGS += $(TEST_FLAGS)
$(TEST_PROGRAMS:=.o): $(TOOLS)/done

SKELETONS := $(addprefix build/selftests/,tools/ask.skel.h tools/flood.skel.h bench/member.skel.h bench/peers.skel.h)
$(addprefix build/selftests/,kfunc.o sight.o stress.o): $(SKELETONS)
build/selftests/stress: build/selftests/kernel/steps.o

$(TEST_PROGRAMS) $(TEST_TOOLS) $(BENCH_PROGRAMS): %: %.o $(TEST_LIB) $(LIBRARY)
	$(call say,LD)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(LIBRARY) $(LIB_LIBS) -pthread -o $@

build/kmod-%/bloom.ko: $(CACHE)/linux-%/done $(KMOD_FILES) kmod/add-btf.sh
	$(call kbuild,$(@D),$(CACHE)/linux-$*/headers,BLOOM_SELFTEST=m)
	kmod/add-btf.sh $@ $(CACHE)/linux-$*/vmlinux

# The same test of the ABI, as a 32-bit program.
build/selftests/ioctl32: selftests/ioctl.c selftests/lib/device.h kmod/uapi/bloom.h $(TOOLS)/done
	$(call say,CC)
	mkdir -p $(@D)
	$(CLANG) -m32 -static $(USER_FLAGS) $(WARNINGS) $(TEST_FLAGS) -O2 $(ASM_HEADERS) $< -o $@

test-programs: $(GUEST_MODULES) programs build/bloomctl.8 $(TEST_PROGRAMS) $(TEST_TOOLS) \
	       build/selftests/ioctl32 build/selftests/tools/other.bpf.o \
	       $(patsubst %,$(CACHE)/%/done,sshd postfix prometheus fail2ban parallel)

demo:
	selftests/rig/install.sh demo
	$(MAKE) $(JOBS) build/bloomctl $(SENDING_TOOLS)
	selftests/rig/sandbox.sh selftests/demo.sh $(if $(LIST),"$$LIST")

# TESTS="6.1 frames" runs one program in one place.
test:
	selftests/rig/install.sh test
	$(MAKE) $(JOBS) test-programs
	selftests/run.sh $(TESTS)

# The tests that CI runs with small counts, with their full ones.
test-long:
	selftests/rig/install.sh test
	$(MAKE) $(JOBS) test-programs $(SANITIZED_TESTS)
	LONG=1 selftests/run.sh native crashes.sh damage.sh endurance.sh growth.sh limits.sh verdicts
	selftests/run.sh sanitized all
	selftests/run.sh 6.1
	selftests/run.sh 6.12

lint:
	selftests/rig/install.sh lint
	$(MAKE) $(JOBS) lint-format lint-shell lint-checkpatch lint-types \
		$(KERNELS:%=lint-module-%) $(addprefix lint-tidy/,$(filter-out $(KERNEL_FILES) %.h,$(C_FILES)))

lint-format:
	clang-format-22 --dry-run --Werror $(C_FILES)

lint-shell:
	shellcheck -x .ci/run user/dist/bash/bloomctl $(shell find kmod selftests -name '*.sh')

# A module outside the tree has to tell kernel versions apart.
lint-checkpatch: $(TOOLS)/done
	$(TOOLS)/scripts/checkpatch.pl --no-tree --quiet --terse --show-types --file \
		--no-summary --ignore LINUX_VERSION_CODE $(KERNEL_FILES)

lint-types: $(BPF_SKELETONS)
	$(CLANG) $(BPF_FLAGS) -Wall -Wextra -Werror -fsyntax-only bpf/*.c
	$(CC) $(USER_FLAGS) $(ZERO_PADDING) $(WARNINGS) -Werror -O2 -D_FORTIFY_SOURCE=2 \
		-r -o /dev/null $(LIB_SOURCES) $(CLI_SOURCES)

lint-module-%: $(CACHE)/linux-%/done
	$(call kbuild,build/lint-$*,$(CACHE)/linux-$*/headers,W=1 C=2 KCFLAGS=-Werror CF=-Wsparse-error)

# A skeleton seems to leak unless the analyzer is told that libbpf frees it.
TIDY := clang-tidy-22 --quiet --extra-arg=--no-system-header-prefix=bpf/libbpf.h
# Paths through loops never end, and the default budget for them takes minutes.
TIDY += $(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=20000)
lint-tidy/%.bpf.c:
	$(TIDY) $*.bpf.c -- $(BPF_FLAGS)

lint-tidy/%.c: $(TOOLS)/done $(BPF_SKELETONS) $(SKELETONS)
	$(TIDY) $*.c -- $(USER_FLAGS) $(TEST_FLAGS)
