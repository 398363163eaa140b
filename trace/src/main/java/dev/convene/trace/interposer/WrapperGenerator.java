package dev.convene.trace.interposer;

import static java.util.stream.Collectors.joining;

import dev.convene.trace.interposer.CallTable.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * Generates the interposer's MPI wrappers. {@code WrapperGenerator TABLE FOLDER} writes the three
 * files that the C sources include: symbols.inc, exports.inc and wrappers.inc.
 */
public final class WrapperGenerator {
  private static final Pattern WORD = Pattern.compile("\\b([a-z]\\w*)(\\(\\)?)?");

  /** The types that C and Fortran pass differently. The others are pointers in both. */
  private static final Set<String> BY_LANGUAGE =
      Set.of("INT", "COUNT", "COUNTS", "TYPE", "COMM", "FILE", "FILE_AT", "WINDOW");

  private enum LanguageBinding {
    C,
    LARGE,
    FORTRAN,
    F08,
    /** mpi_f08 with the array descriptors of ISO/IEC TS 29113 for buffers. */
    F08TS,
    F08TS_LARGE;

    boolean isFortran() {
      return this != C && this != LARGE;
    }
  }

  /** One exported function. */
  private record EntryPoint(Row row, LanguageBinding binding, List<String> parameters) {
    String symbol() {
      return binding + "_" + row.name();
    }

    /**
     * The exported name. For Fortran it is only the usual mangling, with one underscore, because
     * other libraries also define a plain {@code mpi_init}.
     */
    String exported() {
      return switch (binding) {
        case C -> "MPI_" + row.name();
        case LARGE -> "MPI_" + row.name() + "_c";
        case FORTRAN -> ("mpi_" + row.name() + "_").toLowerCase(Locale.ROOT);
        case F08, F08TS, F08TS_LARGE ->
            ("mpi_" + row.name() + "_" + binding + "_").toLowerCase(Locale.ROOT);
      };
    }

    String declared() {
      return parameters.isEmpty() ? "void" : "word " + String.join(", word ", parameters);
    }

    String callOf(String function) {
      return "((int (*)(%s))%s)(%s)".formatted(declared(), function, String.join(", ", parameters));
    }
  }

  private final CallTable table;
  private final List<EntryPoint> entries = new ArrayList<>();

  private WrapperGenerator(CallTable table) {
    this.table = table;
    for (Row row : table.rows()) {
      entries.add(new EntryPoint(row, LanguageBinding.C, row.parameters()));
      entries.add(new EntryPoint(row, LanguageBinding.FORTRAN, fortranParameters(row)));
      entries.add(new EntryPoint(row, LanguageBinding.F08, fortranParameters(row)));
      if (has(row, "BUFFER")) {
        entries.add(new EntryPoint(row, LanguageBinding.F08TS, fortranParameters(row)));
      }
      if (has(row, "COUNT") || has(row, "COUNTS")) {
        entries.add(new EntryPoint(row, LanguageBinding.LARGE, row.parameters()));
        entries.add(new EntryPoint(row, LanguageBinding.F08TS_LARGE, fortranParameters(row)));
      }
    }
  }

  public static void main(String[] arguments) throws IOException {
    WrapperGenerator generator =
        new WrapperGenerator(CallTable.parse(Files.readString(Path.of(arguments[0]))));
    Path folder = Path.of(arguments[1]);
    Files.writeString(folder.resolve("symbols.inc"), generator.symbols());
    Files.writeString(folder.resolve("exports.inc"), generator.eachEntry(WrapperGenerator::export));
    Files.writeString(folder.resolve("wrappers.inc"), generator.wrappers());
  }

  private boolean has(Row row, String type) {
    return row.parameters().stream().map(table::typeOf).anyMatch(type::equals);
  }

  /** Fortran passes an error code after the parameters, and then the length of each string. */
  private List<String> fortranParameters(Row row) {
    List<String> names = new ArrayList<>(row.parameters());
    names.removeIf(name -> table.typeOf(name).equals("C_ONLY"));
    names.add("error");
    row.parameters().stream()
        .filter(name -> table.typeOf(name).equals("STRING"))
        .forEach(name -> names.add(name + "_length"));
    return names;
  }

  private String symbols() {
    return "enum name {\n  NO_NAME,\n%s};\n\nenum symbol {\n%s  SYMBOLS\n};\n"
        .formatted(
            eachRow(row -> "  NAME_" + row.name() + ",\n"),
            eachEntry(entry -> "  " + entry.symbol() + ",\n"));
  }

  private static String export(EntryPoint entry) {
    String target = "target(%s, __func__)".formatted(entry.symbol());
    return """
    EXPORT int %s(%s) {
      callers.of_export = (uintptr_t)__builtin_return_address(0);
      return %s;
    }
    """
        .formatted(entry.exported(), entry.declared(), entry.callOf(target));
  }

  private String wrappers() {
    return """
    %s
    const function WRAPPERS[SYMBOLS] = {
    %s};

    static void name_calls(void) {
    %s}
    """
        .formatted(
            eachEntry(this::wrapper),
            eachEntry(entry -> "  [%1$s] = (function)wrap_%1$s,\n".formatted(entry.symbol())),
            eachRow(
                row ->
                    "  log_name(NAME_%1$s, \"MPI_%1$s\", CATEGORY_%2$s);\n"
                        .formatted(row.name(), row.category())));
  }

  private String wrapper(EntryPoint entry) {
    return switch (entry.binding()) {
      case C, LARGE -> recordingWrapper(entry);
      case FORTRAN, F08 ->
          "#ifdef ABI_OPEN_MPI\n%s#else\n%s#endif\n"
              .formatted(recordingWrapper(entry), bindingWrapper(entry));
      case F08TS, F08TS_LARGE -> bindingWrapper(entry);
    };
  }

  /** The wrapper of a Fortran binding whose call is recorded in the C function that it calls. */
  private static String bindingWrapper(EntryPoint entry) {
    return """
    static int wrap_%s(%s) {
      callers.of_binding = callers.of_export;
      int result = %s;
      callers.of_binding = 0;
      return result;
    }
    """
        .formatted(entry.symbol(), entry.declared(), entry.callOf("real[" + entry.symbol() + "]"));
  }

  /** The error code is optional in mpi_f08, and the wrapper needs one. */
  private String recordingWrapper(EntryPoint entry) {
    boolean fortran = entry.binding().isFortran();
    return """
    static int wrap_%1$s(%2$s) {
      struct call call, *c = &call;
      if (!enter(c, NAME_%3$s, %4$s)) return %5$s;
      %9$s%6$s;
      int result = %5$s;
      if (returned(c, %7$s)) {
        %8$s;
      }
      leave(c);
      return result;
    }
    """
        .formatted(
            entry.symbol(),
            entry.declared(),
            entry.row().name(),
            fortran,
            entry.callOf("real[" + entry.symbol() + "]"),
            translate(entry.row().before(), entry.binding()),
            fortran ? "FORTRAN_INT(error)" : "result",
            translate(entry.row().after(), entry.binding()),
            fortran ? "int own_error = 0;\n  if (!error) error = (word)&own_error;\n  " : "");
  }

  /** Gives each hook the call as its first argument, and reads each parameter as its type. */
  private String translate(String hooks, LanguageBinding binding) {
    return WORD.matcher(hooks)
        .replaceAll(
            word ->
                switch (word.group(2)) {
                  case "()" -> "$1(c)";
                  case "(" -> "$1(c, ";
                  case null, default -> read(word.group(1), binding);
                });
  }

  private String read(String parameter, LanguageBinding binding) {
    String type = table.typeOf(parameter);
    if (type.isEmpty() || type.equals("BUFFER")) {
      return parameter;
    }
    LanguageBinding reader =
        switch (binding) {
          case C -> LanguageBinding.C;
          case LARGE -> type.startsWith("COUNT") ? LanguageBinding.LARGE : LanguageBinding.C;
          case FORTRAN, F08, F08TS, F08TS_LARGE -> LanguageBinding.FORTRAN;
        };
    return "%s_%s(%s)".formatted(BY_LANGUAGE.contains(type) ? reader : "ANY", type, parameter);
  }

  private String eachRow(Function<Row, String> code) {
    return table.rows().stream().map(code).collect(joining());
  }

  private String eachEntry(Function<EntryPoint, String> code) {
    return entries.stream().map(code).collect(joining());
  }
}
