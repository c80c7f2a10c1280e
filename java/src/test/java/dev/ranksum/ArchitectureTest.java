package dev.ranksum;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.ranksum.data.Status;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

/** Holds the arrows between the packages. */
class ArchitectureTest {
  private static final String ROOT = "dev.ranksum.";
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .importUrl(Status.class.getProtectionDomain().getCodeSource().getLocation());

  private static final List<String> TOP_TO_BOTTOM =
      List.of(
          "cli scenario testing api execute report oracle collective plan transport job device call data"
              .split(" ", -1));

  private static final Map<String, List<String>> MAY_USE =
      Map.ofEntries(
          Map.entry("cli", below("cli")),
          Map.entry("scenario", below("scenario")),
          Map.entry("testing", List.of("api", "data")),
          Map.entry("api", below("api")),
          Map.entry("execute", below("execute")),
          Map.entry("report", List.of("call", "data")),
          Map.entry("oracle", List.of("job", "device", "call", "data")),
          Map.entry("collective", below("collective")),
          Map.entry("plan", List.of("call", "data")),
          Map.entry("transport", List.of("job", "device", "data")),
          Map.entry("job", List.of("data")),
          Map.entry("device", List.of("call", "data")),
          Map.entry("call", List.of("data")),
          Map.entry("data", List.of()));

  /** MPI_Init calls setenv, under which another thread's getenv can crash. */
  @Test
  void nothingRunsBesideTheStartOfMpi() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "dev.ranksum.cli..", "dev.ranksum.scenario.frame..", "dev.ranksum.api..")
        .should()
        .dependOnClassesThat()
        .haveNameMatching("java.lang.Thread(\\$.*)?|java.util.concurrent.Executors")
        .check(CLASSES);
  }

  @Test
  void everyPackageUsesOnlyThoseThatItMay() {
    assertThat(CLASSES.stream().map(ArchitectureTest::layerOf).distinct())
        .isNotEmpty()
        .isSubsetOf(TOP_TO_BOTTOM);
    assertThat(dependencies().filter(ArchitectureTest::isForbidden).map(Dependency::getDescription))
        .isEmpty();
  }

  @Test
  void mpiIsImportedInOnePlace() {
    assertThat(
            dependencies()
                .filter(use -> use.getTargetClass().getPackageName().equals("mpi"))
                .map(use -> use.getOriginClass().getName().replaceFirst("\\$.*", ""))
                .distinct())
        .singleElement()
        .asString()
        .startsWith(ROOT + "job.");
  }

  @Test
  void jcudaIsImportedOnlyUnderDevice() {
    noClasses()
        .that()
        .resideOutsideOfPackage(ROOT + "device..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("jcuda..")
        .check(CLASSES);
  }

  @Test
  void everyPackageIsNullMarked() {
    assertThat(
            CLASSES.stream()
                .map(JavaClass::getPackage)
                .distinct()
                .filter(p -> !p.isAnnotatedWith(NullMarked.class)))
        .isEmpty();
  }

  private static Stream<Dependency> dependencies() {
    return CLASSES.stream().flatMap(type -> type.getDirectDependenciesFromSelf().stream());
  }

  private static boolean isForbidden(Dependency use) {
    if (!use.getTargetClass().getName().startsWith(ROOT)) {
      return false;
    }
    String from = layerOf(use.getOriginClass());
    String to = layerOf(use.getTargetClass());
    return !from.equals(to) && !MAY_USE.get(from).contains(to);
  }

  private static String layerOf(JavaClass type) {
    return type.getName().substring(ROOT.length()).replaceFirst("\\..*", "");
  }

  private static List<String> below(String layer) {
    return TOP_TO_BOTTOM.subList(TOP_TO_BOTTOM.indexOf(layer) + 1, TOP_TO_BOTTOM.size());
  }
}
