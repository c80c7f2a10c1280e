# make run | test | build | dist | install | lint | format | clean. docs/install.md lists the variables.
.PHONY: build run test dist lint format clean
.DELETE_ON_ERROR:
.DEFAULT_GOAL := build
SHELL := bash
MAKEFLAGS += --no-print-directory

LIB := build/lib
NATIVE := $(LIB)/native
VERSION := $(shell sed -n 's:^  <version>\(.*\)</version>:\1:p' java/pom.xml)
JOBS ?= $(shell nproc)
XZ_LEVEL ?= 9
RANKS ?= $(shell n=$$(nvidia-smi -L 2>/dev/null | grep -c '^GPU '); echo $$((n > 1 ? n : 2)))

# The set-up writes down the tools that it found, so the work itself is done by a second make.
CONFIGURED := -f build/config.mk -f Makefile

# A target in mk/ that needs a built tree depends on `build`.
include $(sort $(wildcard mk/*.mk))

build:
	@launch/setup build
	@$(MAKE) $(CONFIGURED) -j$(JOBS) compiled

run: build
	launch/ranksum -np $(RANKS) check

test:
	@launch/setup test
	@$(MAKE) $(CONFIGURED) -j$(JOBS) checked
	@$(MAKE) $(CONFIGURED) -j$(JOBS) compiled
	@$(MAKE) $(CONFIGURED) tested

dist:
	@launch/setup dist
	@$(MAKE) $(CONFIGURED) -j$(JOBS) archive

lint:
	@launch/setup test
	@$(MAKE) $(CONFIGURED) -k linted

format:
	@launch/setup test
	@$(MAKE) $(CONFIGURED) formatted

clean:
	rm -rf build dist java/target

.PHONY: checked compiled archive
checked: linted $(NATIVES) $(TEST_NATIVES)

compiled: $(NATIVES) $(FATBINS) build/java.done $(LIB)/ranksum.aot

$(LIB)/ranksum.aot: build/java.done $(NATIVES)
	mk/train.sh launch/ranksum $@

archive: $(NATIVES) $(FATBINS) $(TEST_NATIVES) build/java.done build/test-classes.done
	mk/dist.sh $(VERSION) $(XZ_LEVEL)
