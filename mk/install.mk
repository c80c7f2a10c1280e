# make install [MAVEN_REPO=DIR]: puts the jar, its sources and its Javadoc in the local Maven repository.
SOURCE_ROOT := java/src/main/java
OFFERED_PACKAGES := dev.ranksum.api dev.ranksum.testing dev.ranksum.plan.dsl
OFFERED_CLASSES := call/Call collective/Communicator data/ElementType data/RanksumException data/ReduceOp \
  device/Buffer device/Device device/Graph device/Stream job/Ranks job/Wire

.PHONY: install installed
install: build
	@$(MAKE) $(CONFIGURED) installed

installed:
	rm -rf build/maven
	$(JAVA_HOME)/bin/javadoc -quiet -Xdoclint:reference -Werror -d build/maven/javadoc -sourcepath $(SOURCE_ROOT) \
	  -cp "$$(printf '%s:' $(LIB)/*.jar)" $(OFFERED_PACKAGES) $(OFFERED_CLASSES:%=$(SOURCE_ROOT)/dev/ranksum/%.java)
	$(JAVA_HOME)/bin/jar -cf build/maven/javadoc.jar -C build/maven/javadoc .
	$(JAVA_HOME)/bin/jar -cf build/maven/sources.jar -C $(SOURCE_ROOT) .
	$(MAVEN) --quiet org.apache.maven.plugins:maven-install-plugin:3.1.4:install-file -DpomFile=$(CURDIR)/java/pom.xml \
	  -Dfile=$(CURDIR)/$(LIB)/ranksum.jar -Dsources=$(CURDIR)/build/maven/sources.jar \
	  -Djavadoc=$(CURDIR)/build/maven/javadoc.jar $(if $(MAVEN_REPO),-DlocalRepositoryPath='$(abspath $(MAVEN_REPO))')
