package dev.ranksum.data;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads the TOML files that people write by hand, whichever editor saved them. */
public final class TomlFile {
  private static final int LARGEST = (int) Sizes.MIB;

  private TomlFile() {}

  /** The file's top table. Its {@code format}, 1 if absent, must not exceed {@code newest}. */
  public static JsonNode read(Path file, int newest) {
    return parse(text(file), file.toString(), newest);
  }

  /** The same for a text; {@code file} is what complaints call it. */
  public static JsonNode parse(String text, String file, int newest) {
    JsonNode table;
    try {
      table = new TomlMapper().readTree(text);
    } catch (JacksonException e) {
      JsonLocation at = e.getLocation();
      throw RanksumException.badInput(
          "%s%s is not TOML: %s. Write key = value, with text in straight quotes"
              .formatted(
                  file, at == null ? "" : ", line " + at.getLineNr(), e.getOriginalMessage()));
    }
    for (Map.Entry<String, JsonNode> entry : table.properties()) {
      if (entry.getKey().equalsIgnoreCase("format")) {
        requireFormat(file, entry.getValue().asText(), newest);
      }
    }
    return table;
  }

  /** A table's values under their proper keys: case is ignored, and '-' stands for '_'. */
  public static Map<String, JsonNode> entries(JsonNode table, List<String> keys) {
    Map<String, JsonNode> entries = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> entry : table.properties()) {
      String typed = entry.getKey().toLowerCase(Locale.ROOT).replace('-', '_');
      String key = Choices.pick("key", typed, keys, name -> name);
      if (entries.put(key, entry.getValue()) != null) {
        throw RanksumException.badInput("the key '" + key + "' is given twice");
      }
    }
    return entries;
  }

  private static void requireFormat(String file, String format, int newest) {
    if (!format.matches("[1-9]\\d{0,8}")) {
      throw RanksumException.badInput(file + ": format takes a whole number, such as " + newest);
    }
    BadInput.requireFormat(file, Integer.parseInt(format), newest);
  }

  private static String text(Path file) {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(LARGEST + 1);
    } catch (NoSuchFileException _) {
      throw RanksumException.badInput("cannot read " + file + ": there is no such file");
    } catch (AccessDeniedException _) {
      throw RanksumException.badInput("cannot read " + file + ": permission denied");
    } catch (IOException e) {
      throw RanksumException.badInput("cannot read " + file + ": " + e.getMessage());
    }
    BadInput.requireSize(file, bytes.length, LARGEST);
    boolean isUtf16 = bytes.length > 1 && (bytes[0] ^ bytes[1]) == 1 && (bytes[0] | 1) == -1;
    return new String(bytes, isUtf16 ? UTF_16 : UTF_8)
        .replace("\uFEFF", "")
        .replace('\u00A0', ' ')
        .replaceAll("\r\n?", "\n");
  }
}
