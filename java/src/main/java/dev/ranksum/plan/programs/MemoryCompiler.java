package dev.ranksum.plan.programs;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** Compiles one source file against ranksum's classes, and loads the result. It writes no file. */
final class MemoryCompiler extends ClassLoader {
  private static final long MAX_BYTES = Sizes.MIB;

  private final Map<String, ByteArrayOutputStream> classFiles = new LinkedHashMap<>();

  private MemoryCompiler() {
    super(MemoryCompiler.class.getClassLoader());
  }

  static List<Class<?>> compile(Path file) {
    if (!Files.isRegularFile(file)) {
      throw RanksumException.badInput(file + ": there is no such file");
    }
    try {
      if (Files.size(file) > MAX_BYTES) {
        throw RanksumException.badInput(file + ": a program may have " + Sizes.format(MAX_BYTES));
      }
      String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
      return new MemoryCompiler().load(file, text.startsWith("\uFEFF") ? text.substring(1) : text);
    } catch (IOException | ClassNotFoundException e) {
      throw new RanksumException(
          RanksumException.Kind.BAD_INPUT, file + " cannot be loaded: " + e, e);
    }
  }

  private List<Class<?>> load(Path file, String text) throws IOException, ClassNotFoundException {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
    List<String> options =
        List.of("-proc:none", "-g", "-implicit:none", "-cp", System.getProperty("java.class.path"));
    try (JavaFileManager files =
        new Output(
            compiler.getStandardFileManager(diagnostics, Locale.ROOT, StandardCharsets.UTF_8))) {
      if (!compiler
          .getTask(
              Writer.nullWriter(),
              files,
              diagnostics,
              options,
              null,
              List.of(new Source(file, text)))
          .call()) {
        throw RanksumException.badInput(file.getFileName() + firstError(diagnostics));
      }
    }
    List<Class<?>> classes = new ArrayList<>();
    for (String name : classFiles.keySet()) {
      classes.add(loadClass(name));
    }
    return classes;
  }

  private static String firstError(DiagnosticCollector<JavaFileObject> diagnostics) {
    return diagnostics.getDiagnostics().stream()
        .filter(found -> found.getKind() == Diagnostic.Kind.ERROR)
        .map(error -> ":" + error.getLineNumber() + ": " + error.getMessage(Locale.ROOT))
        .findFirst()
        .orElse(": the compiler failed");
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    ByteArrayOutputStream bytes = classFiles.get(name);
    if (bytes == null) {
      throw new ClassNotFoundException(name);
    }
    return defineClass(name, bytes.toByteArray(), 0, bytes.size());
  }

  private static final class Source extends SimpleJavaFileObject {
    private final String text;

    Source(Path file, String text) {
      super(file.toUri(), Kind.SOURCE);
      this.text = text;
    }

    @Override
    public CharSequence getCharContent(boolean ignoreEncodingErrors) {
      return text;
    }

    /** As with {@code java FILE}, the file may have any name. */
    @Override
    public boolean isNameCompatible(String simpleName, Kind kind) {
      return !simpleName.endsWith("-info");
    }
  }

  private final class Output extends ForwardingJavaFileManager<JavaFileManager> {
    Output(JavaFileManager standard) {
      super(standard);
    }

    @Override
    public JavaFileObject getJavaFileForOutput(
        Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
      return new SimpleJavaFileObject(URI.create("memory:/class"), kind) {
        @Override
        public OutputStream openOutputStream() {
          return classFiles.computeIfAbsent(name, _ -> new ByteArrayOutputStream());
        }
      };
    }
  }
}
