# Formatters and static checks.
JAVA_FILES = $(shell find java/src -name '*.java')
NATIVE_FILES = $(shell find cuda include examples java/src -regex '.*\.\(cu\|cuh\|cpp\|hpp\|c\|h\)')
SCRIPTS = $(shell grep -rlE '^(.!/.*bash|. shellcheck shell=)' benchmarks launch mk .ci)
PYTHON_SOURCE = $(shell find python examples -name '*.py') $(wildcard benchmarks/best_peer_*.py) benchmarks/peer_variants.py
PYTHON_FILES = $(PYTHON_SOURCE) $(shell find java/src -name '*.py')
RUFF = $(PYTHON_TOOLS)/ruff --config python/pyproject.toml
FORMATTER := build/tools/google-java-format.jar
JAVA_FORMAT = $(JAVA_HOME)/bin/java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -jar $(FORMATTER) --skip-reflowing-long-strings

.PHONY: linted lint-java lint-format lint-scripts lint-python formatted
linted: lint-scripts lint-python lint-format lint-java

# From scratch, because Maven would skip classes that were compiled without the checks.
lint-java: $(FORMATTER)
	rm -rf java/target/classes java/target/test-classes java/target/maven-status
	$(MAVEN) -Plint test-compile

lint-format: $(FORMATTER)
	clang-format --dry-run --Werror $(NATIVE_FILES)
	@$(JAVA_FORMAT) --dry-run --set-exit-if-changed $(JAVA_FILES) || \
	  { echo "These files are not formatted. Run 'make format'." >&2; exit 1; }

lint-scripts:
	shellcheck --external-sources $(SCRIPTS)

lint-python:
ifneq ($(PYTHON_TOOLS),)
	$(RUFF) format --check $(PYTHON_FILES)
	$(RUFF) check $(PYTHON_FILES)
	$(PYTHON_TOOLS)/mypy --config-file python/pyproject.toml $(PYTHON_SOURCE)
endif

formatted: $(FORMATTER)
	$(if $(PYTHON_TOOLS),$(RUFF) format $(PYTHON_FILES))
	clang-format -i $(NATIVE_FILES)
	@$(JAVA_FORMAT) --replace $(JAVA_FILES)

$(FORMATTER): java/pom.xml
	$(MAVEN) --quiet dependency:copy@formatter
	@touch $@
