# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
#   make          build/bloomctl, the library, and bloom.ko if KDIR has headers
#   make install  all but the module, under PREFIX and DESTDIR; starts nothing
#   make deb      Debian packages, in build/deb
#   make demo     filter packets between two throwaway namespaces (LIST=file)
#   make test     the selftests, on this kernel and in guests
#   make test-debug  those of the module, on a kernel with KASAN and lockdep
#   make lint     formatting, static analysis and type checks
#   make bench    speed and memory against the peers
#
# The last five install the Debian packages that they lack.

KDIR ?= /lib/modules/$(shell uname -r)/build
# The kernel's BTF, for headers that lack it.
VMLINUX ?= $(if $(findstring $(shell uname -r),$(realpath $(KDIR))),/sys/kernel/btf/vmlinux)
# For BPF, and for what GCC cannot build: fuzzers and 32-bit tests.
CLANG ?= clang-22
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin" command -v bpftool || echo bpftool)
CFLAGS ?= -O2 -g

VERSION := $(shell sed -n 's/.*define BLOOMCTL_VERSION "\(.*\)"/\1/p' user/lib/bloomctl.h)
# It changes when a struct or a function of the public headers does.
SONAME := libbloomctl.so.0

WARNINGS := -Wall -Wextra -Wmissing-prototypes -Wstrict-prototypes -Wshadow $(WERROR)
USER_FLAGS := -std=gnu23 -D_GNU_SOURCE -fno-strict-aliasing -pthread \
	      -fPIC -fno-semantic-interposition -I. -Iuser/lib -isystem build/bpf
cc_option = $(shell $(CC) $(1) -E - </dev/null >/dev/null 2>&1 && echo $(1))
# Structures are stored and hashed whole. clang clears their padding unasked.
ZERO_PADDING := $(call cc_option,-fzero-init-padding-bits=all)
ASM_HEADERS := -idirafter /usr/include/$(shell gcc -print-multiarch)
BPF_FLAGS := -std=gnu23 -target bpf -mcpu=v3 -O2 -g -I. $(ASM_HEADERS)
LIB_LIBS := -lbpf -ljansson -llmdb -lmnl -lz

LIB_SOURCES := $(wildcard user/lib/*.c user/lib/*/*.c kmod/core/*.c)
CLI_SOURCES := $(wildcard user/cli/*.c)
CROWDSEC_SOURCES := $(wildcard user/dist/crowdsec/*.c)
KMOD_FILES := Kbuild $(wildcard kmod/*.[ch] kmod/*/*.[ch] selftests/module/*.c)
LIB_OBJECTS := $(LIB_SOURCES:%.c=build/%.o)
# The programs link this one, and so have one library less to find at each start.
LIBRARY := build/libbloomctl.a

ifeq ($(V),1)
say = @:
else
say = @printf '  %-7s %s\n' $(1) $@
.SILENT:
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all programs module clean

all: programs module
programs: build/bloomctl build/bloomctl-crowdsec build/$(SONAME)

# Only once: "sudo make install" has neither the CC nor the PATH of the build.
build/compiler:
	printf '#if __GNUC__ < 16 && __clang_major__ < 22\n#error\n#endif\n' | $(CC) -E - >/dev/null 2>&1 || \
		{ echo "$(CC) is not GCC 16 or newer. Without that, set CC=$(CLANG) in the environment." >&2; exit 1; }
	mkdir -p $(@D) && touch $@

build/%.bpf.o: %.bpf.c Makefile
	$(call say,BPF)
	mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -Wall -Wextra $(WERROR) -MMD -MP -MT $@ -MF $(@:.o=.d) -c $< -o $@.full
	$(BPFTOOL) gen object $@ $@.full

build/%.skel.h: build/%.bpf.o
	$(call say,SKEL)
	$(BPFTOOL) gen skeleton $< name $(notdir $*) > $@

BPF_SKELETONS := build/bpf/filter.skel.h build/bpf/plain.skel.h
build/user/lib/datapath/loader.o: $(BPF_SKELETONS)

build/%.o: %.c Makefile | build/compiler
	$(call say,CC)
	mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(ZERO_PADDING) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(LIBRARY): $(LIB_OBJECTS)
	$(call say,AR)
	$(RM) $@
	$(AR) rcs $@ $^

build/$(SONAME): user/lib/libbloomctl.map $(LIB_OBJECTS)
	$(call say,LD)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),-z,defs,--version-script,$< \
		$(LIB_OBJECTS) $(LIB_LIBS) -o $@

build/bloomctl: $(CLI_SOURCES:%.c=build/%.o) $(LIBRARY)
build/bloomctl-crowdsec: $(CROWDSEC_SOURCES:%.c=build/%.o) $(LIBRARY)
build/bloomctl build/bloomctl-crowdsec:
	$(call say,LD)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIB_LIBS) -o $@

# Kbuild writes beside its sources, so it gets a tree of links to them.
# Arguments: the output folder, the kernel's folder, more for its make.
define kbuild
	for file in $(KMOD_FILES); do \
		mkdir -p $(1)/$$(dirname $$file) && ln -sf $(CURDIR)/$$file $(1)/$$file; \
	done
	+$(MAKE) -C $(2) M=$(abspath $(1)) $(3) modules
endef

module:
ifeq ($(wildcard $(KDIR)/Makefile),)
	echo "bloom.ko is not built: no kernel headers in $(KDIR) (KDIR= chooses them)."
	echo "Packet filtering does not need it."
else
	$(call kbuild,build/kmod,$(KDIR))
	kmod/add-btf.sh build/kmod/bloom.ko "$(VMLINUX)"
endif

clean:
	$(RM) -r build

include user/dist/install.mk
-include selftests/targets.mk $(wildcard selftests/*/*.mk)
-include $(shell find build/bpf build/kmod/core build/user build/selftests -name '*.d' 2>/dev/null)
