package dev.convene.trace.interposer;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The parsed table of traced calls. The comment at the top of calls.txt gives its syntax.
 *
 * @param types the type of each parameter that the hooks read, by the parameter's name
 */
record CallTable(List<Row> rows, Map<String, String> types) {
  private static final Pattern TYPE = Pattern.compile("(\\w+) = (.*)");
  private static final Pattern CATEGORY = Pattern.compile("\\[(\\w+)]");
  private static final Pattern ROW = Pattern.compile("(\\w+)\\(([\\w ]*)\\)(.*)\\|(.*)");

  record Row(String name, String category, List<String> parameters, String before, String after) {
    Row nonBlocking() {
      return new Row(
          "I" + name.toLowerCase(Locale.ROOT),
          category,
          Stream.concat(parameters.stream(), Stream.of("request")).toList(),
          before,
          (after.isEmpty() ? "" : after + "; ") + "track_request(request, FINISH)");
    }
  }

  static CallTable parse(String text) {
    List<Row> rows = new ArrayList<>();
    Map<String, String> types = new HashMap<>();
    String category = "";
    for (String line : text.replaceAll("\n +", " ").lines().toList()) {
      Matcher type = TYPE.matcher(line);
      Matcher heading = CATEGORY.matcher(line);
      Matcher row = ROW.matcher(line);
      if (type.matches()) {
        words(type.group(2)).forEach(name -> types.put(name, type.group(1)));
      } else if (heading.matches()) {
        category = heading.group(1);
      } else if (row.matches()) {
        rows.add(
            new Row(
                row.group(1),
                category,
                words(row.group(2)),
                row.group(3).strip(),
                row.group(4).strip()));
        if (category.equals("COLLECTIVE")) {
          rows.add(rows.getLast().nonBlocking());
        }
      } else if (!line.isEmpty() && !line.startsWith("#")) {
        throw new IllegalArgumentException("not a row of the table of calls: " + line);
      }
    }
    return new CallTable(rows, types);
  }

  /** A parameter's type, or "" for one that is never read. */
  String typeOf(String parameter) {
    return types.getOrDefault(parameter, "");
  }

  private static List<String> words(String text) {
    return text.isEmpty() ? List.of() : List.of(text.split(" ", -1));
  }
}
