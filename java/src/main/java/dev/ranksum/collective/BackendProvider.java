package dev.ranksum.collective;

import java.util.List;
import java.util.function.Function;

/** Makes one kind of back end. Each is a line in this class's file under META-INF/services. */
public abstract class BackendProvider {
  final List<String> forms;
  final Function<String, Backend> factory;

  /**
   * The factory gets what follows the colon, or an empty text, and loads nothing yet.
   *
   * @param forms how {@code --backend} names it, such as {@code nccl} and {@code nccl:PATH}
   */
  protected BackendProvider(Function<String, Backend> factory, String... forms) {
    this.factory = factory;
    this.forms = List.of(forms);
  }
}
