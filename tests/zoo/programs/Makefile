# make OUT=dir [programs|exact|oracle]: builds into dir and writes nothing else.
ifndef OUT
$(error usage: make OUT=dir [programs|exact|oracle])
endif

CFLAGS   = -O2 -g -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE -pthread -fPIE
CXXFLAGS = $(CFLAGS) -std=c++17
LINK     = -pie

names = $(addprefix $(OUT)/,$(shell grep -v '^\#' $(1)/manifest.tsv | cut -f1))
PROGRAMS := $(call names,.)
EXACT    := $(call names,../exact)
LINKAGES := $(addprefix $(OUT)/link_,static static_pie pie nopie)
PLUGINS  := $(OUT)/dl_reload_1.so $(OUT)/dl_reload_2.so

vpath %.c  ../exact ../oracle
vpath %.cc ../exact
vpath %.S  ../exact

.PHONY: all programs exact oracle
all: programs exact
programs: $(PROGRAMS) $(PLUGINS)
exact: $(EXACT)
oracle: $(OUT)/stepper

$(OUT)/link_static:     LINK = -fno-PIE -static
$(OUT)/link_static_pie: LINK = -static-pie
$(OUT)/link_nopie:      LINK = -fno-PIE -no-pie
$(OUT)/insn_address:    LINK = -no-pie
$(OUT)/exact_interp $(OUT)/exact_generated: LINK = -fno-PIE -no-pie
$(OUT)/exact_virtual:   LINK = -pie -static-libstdc++ -static-libgcc
$(OUT)/backtrace:       LINK = -pie -rdynamic
$(OUT)/jit_alias $(OUT)/mem_personality: LINK = -pie -z execstack
$(OUT)/mem_layout:      LINK = -fno-PIE -no-pie -mcmodel=medium
$(OUT)/stepper:         LINK = -pie -lZydis
$(OUT)/nostdlib $(OUT)/exact_counts: LINK = -nostdlib -static

$(LINKAGES): linkage.c zoo.h | $(OUT)
	$(CC) $(CFLAGS) -o $@ $< $(LINK)
$(OUT)/dl_reload_%.so: dl_reload.c zoo.h | $(OUT)
	$(CC) $(CFLAGS) -fPIC -shared -DPLUGIN=$* -o $@ $<
$(OUT)/%: %.c zoo.h | $(OUT)
	$(CC) $(CFLAGS) -o $@ $< $(LINK)
$(OUT)/%: %.cc zoo.h | $(OUT)
	$(CXX) $(CXXFLAGS) -o $@ $< $(LINK)
$(OUT)/%: %.S zoo.h | $(OUT)
	$(CC) -g -o $@ $< $(LINK)
$(OUT)/%: %.sh | $(OUT)
	install -m 755 $< $@
$(OUT):
	mkdir -p $@
