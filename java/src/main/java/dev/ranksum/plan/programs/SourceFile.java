package dev.ranksum.plan.programs;

import dev.ranksum.data.RanksumException;
import dev.ranksum.plan.dsl.Algorithm;
import dev.ranksum.plan.dsl.Program;
import java.io.PrintStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** A user's program in one Java source file. It runs in this JVM, with the user's rights. */
record SourceFile(Path file) implements Algorithm {

  @Override
  public void define(Program program) {
    if (ModuleLayer.boot().findModule("jdk.compiler").isEmpty()) {
      throw RanksumException.unfit(
          "this Java has no compiler for " + file, "Set JAVA_HOME to a JDK 25");
    }
    List<Class<?>> classes = MemoryCompiler.compile(file);
    Constructor<? extends Algorithm> constructor = constructorAmong(classes);
    // The plan may be going to standard output, so what the program prints must not.
    PrintStream out = System.out;
    System.setOut(System.err);
    try {
      constructor.newInstance().define(program);
    } catch (RanksumException | OutOfMemoryError explained) {
      throw explained;
    } catch (InvocationTargetException | ExceptionInInitializerError wrapper) {
      throw failure(Objects.requireNonNullElse(wrapper.getCause(), wrapper), classes);
    } catch (ReflectiveOperationException | RuntimeException | Error thrown) {
      throw failure(thrown, classes);
    } finally {
      System.setOut(out);
    }
  }

  private Constructor<? extends Algorithm> constructorAmong(List<Class<?>> classes) {
    List<Class<?>> found =
        classes.stream()
            .filter(
                type ->
                    Algorithm.class.isAssignableFrom(type)
                        && type.getEnclosingClass() == null
                        && !Modifier.isAbstract(type.getModifiers()))
            .toList();
    if (found.size() != 1) {
      throw RanksumException.badInput(
          "%s must have one top-level class that implements %s, and it has %d"
              .formatted(file, Algorithm.class.getName(), found.size()));
    }
    try {
      Constructor<? extends Algorithm> constructor =
          found.getFirst().asSubclass(Algorithm.class).getDeclaredConstructor();
      constructor.setAccessible(true);
      return constructor;
    } catch (NoSuchMethodException e) {
      String cause =
          file + ": " + found.getFirst().getName() + " needs a constructor with no parameters";
      throw new RanksumException(RanksumException.Kind.BAD_INPUT, cause, e);
    }
  }

  private RanksumException failure(Throwable thrown, List<Class<?>> classes) {
    List<String> names = classes.stream().map(Class::getName).toList();
    String line =
        Arrays.stream(thrown.getStackTrace())
            .filter(frame -> names.contains(frame.getClassName()))
            .map(frame -> ":" + frame.getLineNumber())
            .findFirst()
            .orElse("");
    return new RanksumException(
        RanksumException.Kind.BAD_INPUT, file.getFileName() + line + ": " + thrown, thrown);
  }
}
