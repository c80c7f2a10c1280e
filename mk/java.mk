# Maven compiles and tests; these rules lay its output out as an installation's lib/.
MAVEN = $(MVN) --batch-mode --no-transfer-progress -f java/pom.xml
MAIN_SOURCES := $(shell find java/src/main)
TEST_SOURCES := $(shell find java/src/test)

build/java.done: java/pom.xml $(LIB)/mpi.jar $(MAIN_SOURCES)
	rm -rf java/target/lib
	$(MAVEN) --quiet package -Dmaven.test.skip
	@mkdir -p $(NATIVE)
	find $(LIB) -maxdepth 1 -name '*.jar' ! -name mpi.jar -delete
	cp java/target/lib/*.jar java/target/ranksum.jar $(LIB)
	install -m 755 java/target/natives/lib/*.so $(NATIVE)
	@touch $@

build/test-classes.done: build/java.done $(TEST_SOURCES)
	rm -rf java/target/test-lib
	$(MAVEN) --quiet test-compile dependency:copy-dependencies@test-libraries
	@touch $@

.PHONY: tested
tested:
	RANKSUM_TEST_DEVICE=$${RANKSUM_TEST_DEVICE:-$(if $(and $(NVCC),$(wildcard /dev/nvidiactl)),cuda,host)} \
	  $(MAVEN) surefire:test $(if $(TESTS),-Dtest='$(TESTS)')
