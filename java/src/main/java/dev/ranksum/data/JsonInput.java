package dev.ranksum.data;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.exc.ValueInstantiationException;
import com.fasterxml.jackson.databind.json.JsonMapper;

/** What the readers of users' JSON files share. */
public final class JsonInput {
  private JsonInput() {}

  /** For files that people edit, and in which they leave comments and a last comma. */
  public static JsonMapper.Builder edited() {
    return JsonMapper.builder()
        .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
        .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  }

  /** Such as " at line 3: Unexpected character ';'", less Jackson's advice to programmers. */
  public static String whereAndWhy(JacksonException failure) {
    JsonLocation at = failure.getLocation();
    String why = why(failure);
    return (at == null ? "" : " at line " + at.getLineNr()) + (why.isEmpty() ? "" : ": " + why);
  }

  /** The cause alone, which may be empty. */
  public static String why(JacksonException failure) {
    String why =
        failure instanceof ValueInstantiationException && failure.getCause() != null
            ? failure.getCause().getMessage()
            : failure.getOriginalMessage();
    if (why == null) {
      return "";
    }
    return why.replaceFirst("\\(('.') \\(code [^)]*\\)\\)", "$1")
        .replaceFirst("Cannot deserialize value of type `.*?` from \\w+", "Unexpected value")
        .split("\n| \\(|: (was expect|expect|enable `|maybe a|not a valid)", 2)[0];
  }
}
