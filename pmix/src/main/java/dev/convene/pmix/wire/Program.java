package dev.convene.pmix.wire;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Value;
import java.util.List;

/**
 * One program of a spawn, which PMIx calls an app.
 *
 * @param arguments all of its {@code argv}, the first word too
 * @param environment assignments, as {@code NAME=value}
 * @param directory where it starts; empty if that is not said
 */
public record Program(
    String command,
    List<String> arguments,
    List<String> environment,
    String directory,
    int ranks,
    Directives directives) {
  Value toValue() {
    return new Value.Struct(
        DataType.APP,
        List.of(
            Value.of(command),
            texts(arguments),
            texts(environment),
            new Value.Text(DataType.STRING, directory.isEmpty() ? null : directory),
            new Value.Int(DataType.INT, ranks),
            new Value.Array(DataType.INFO, List.copyOf(directives.entries()))));
  }

  static Program of(Value.Struct app) {
    List<Value> fields = app.fields();
    return new Program(
        fields.get(0).asString(),
        strings(fields.get(1)),
        strings(fields.get(2)),
        fields.get(3).asString(),
        fields.get(4).asInt(),
        Directives.of(fields.get(5)));
  }

  static Value texts(List<String> strings) {
    return new Value.Array(DataType.STRING, strings.stream().map(Value::of).toList());
  }

  static List<String> strings(Value array) {
    return array.asList().stream().map(Value::asString).toList();
  }
}
