package dev.convene.interop.release;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Runs every command that writes JSON, and lists each field with its path and its type. */
final class JsonFields {
  /** JSON whose shape depends on the machine, on timing or on the user's own names. */
  private static final Pattern VARYING =
      Pattern.compile(".*\\.(variables|disks|notes|waitedFor|branches)|batch \\.values");

  /** The fields by whose values a reader chooses what to do. A log's events depend on timing. */
  private static final Pattern KIND = Pattern.compile("run \\.type|doctor \\.check");

  /** Their names are those of Kubernetes and of Chrome's traces, or only for the report's page. */
  private static final Pattern OTHER_FORMATS =
      Pattern.compile("(class|record) (Manifests|TraceEventJson|Html\\w+)\\b");

  private final Sandbox sandbox;
  private final Set<String> lines = new HashSet<>();
  private final Set<String> names = new HashSet<>();

  private JsonFields(Sandbox sandbox) {
    this.sandbox = sandbox;
  }

  static JsonFields ofEveryCommand(Sandbox sandbox) throws IOException {
    Peers.debian("/usr/bin/eu-stack");
    JsonFields fields = new JsonFields(sandbox);
    fields.addPlans();
    fields.addJobs();
    fields.addPool();
    fields.addProtocol();
    return fields;
  }

  /** The names of fields, messages and events that the product's writers of JSON hold. */
  static List<String> namesInSources() throws IOException {
    return Sources.matches(
        "(?:(?:write\\w+|ifKnown|rankList|parts|field|array|send|message|result|add|addAndWait)\\(\\s*"
            + "|(?:json|out|time), )\"([a-z][\\w-]*)\"",
        text -> text.contains(".JsonGenerator;") && !OTHER_FORMATS.matcher(text).find());
  }

  /** A dry run of one rank on a machine with a GPU and a network card. */
  static Command planWithGpu(Sandbox sandbox, String words) {
    sandbox.write(
        "gpu.xml",
        """
        <topology version="2.0"><object type="Machine" cpuset="0x1">
        <object type="NUMANode" os_index="0" cpuset="0x1" local_memory="1073741824"/>
        <object type="PU" cpuset="0x1"/>
        <object type="PCIDev" pci_busid="0000:02:00.0" pci_type="0207 [15b3:101b] [15b3:0006] 00"/>
        <object type="PCIDev" pci_busid="0000:01:00.0" pci_type="0302 [10de:1db5] [10de:1249] a1"/>
        </object></topology>
        """);
    return sandbox.convene("--dry-run -n 1 --gpus-per-rank 1 --topology gpu.xml " + words);
  }

  Set<String> lines() {
    return lines;
  }

  /** Whether a line has a field, a message or an event of this name. */
  boolean has(String name) {
    return names.contains(name);
  }

  private void addPlans() throws IOException {
    sandbox.write("convene/defaults", "--grace 5\n");
    Command plan = planWithGpu(sandbox, "--json --bind-to core -x A=1 --stage-program true");
    add("plan", plan.env("XDG_CONFIG_HOME", sandbox.directory()), 0);
    add("topology", sandbox.convene("topology --json --topology gpu.xml --gpus-per-rank 1"), 0);
    add("doctor", sandbox.convene("doctor --json -H localhost ./missing"), 1);
    // A buffer of one INT32.
    sandbox.shell("printf '\\0\\0\\0\\1\\0\\0\\0\\7' >buffer").run().expect(0);
    add("buffer", sandbox.convene("buffer --types INT32 buffer"), 0);
  }

  private void addJobs() throws IOException {
    Command job =
        sandbox.convene("--json --timestamp-output --event-log events --max-restarts 1 -n 1");
    add("run", job.script("echo a; printf '\\377'; exit 3"), 3);
    add("pool log", Files.readString(sandbox.file("events")));
    sandbox.write("jobs", "-n 1 --name n{A} false\n");
    sandbox.convene("batch --each A=1 --log log --output-dir out jobs").run().expect(1);
    add("batch", Files.readString(sandbox.file("log")));
  }

  /** The trace is of a job that hangs, so that it has open calls. */
  private void addPool() throws IOException {
    sandbox.convene("pool start p -H localhost:2").run().expect(0);
    Running job =
        sandbox
            .convene("--pool p --name n --trace t -n 2")
            .with(Mpi.MPICH_5.compile("missed"))
            .start()
            .awaitLines(2);
    Command why = sandbox.convene("why p");
    Await.until("a rank in the last barrier", () -> why.run().stdout().contains("missed.c:16"));
    for (String command : List.of("ps", "ps p", "why", "why --full", "top", "pool status")) {
      // With no operand, why and top would also find other jobs of this user.
      String operand = command.startsWith("ps") ? "" : " p";
      add(command.replace(" p", " JOB"), sandbox.convene(command + " --json" + operand), 0);
    }
    job.signal("TERM").finish().expect(143);
    sandbox.convene("pool stop p").run().expect(0);
    add("pool log", sandbox.convene("pool log p --json"), 0);
    add("summary", Files.readString(sandbox.file("t/summary.json")));
  }

  /** The requests are held by the stored conversation of {@code ServeTest}. */
  private void addProtocol() throws IOException {
    sandbox.write(
        "rank",
        """
        read -r _; echo text; printf '\\377\\n' >&2
        [ "$CONVENE_RESTART" = 0 ] && echo MARKMARKtext || printf 'MARKMARK\\377\\n'
        exit 3
        """);
    Running server = sandbox.convene("pool serve -H localhost:1").start();
    server.type(
        """
        {"type":"submit","id":1,"words":["--max-restarts","1","--report-bindings","sh","rank"],\
        "stdin":0,"marker":"MARKMARK"}
        {"type":"status"}
        {"type":"cancel","id":2,"words":[]}
        """);
    for (int attempt = 1; attempt <= 2; attempt++) {
      int wanted = attempt;
      server.await("input-wanted", () -> server.stdout().split("input-wanted", -1).length > wanted);
      server.type("{\"type\":\"input\",\"id\":1,\"text\":\"\"}\n");
    }
    for (JsonNode message : parse(server.awaitStdout("\"result\"").finish().expect(0).stdout())) {
      names.add(message.get("type").asText());
      addValue("pool serve " + message.get("type").asText() + " ", message);
    }
  }

  private void add(String source, Command command, int status) throws IOException {
    add(source, command.run().expect(status).stdout());
  }

  private void add(String source, String text) throws IOException {
    parse(text).forEach(value -> addValue(source + " ", value));
  }

  private static List<JsonNode> parse(String text) throws IOException {
    return new ObjectMapper().readerFor(JsonNode.class).<JsonNode>readValues(text).readAll();
  }

  private void addValue(String path, JsonNode value) {
    if (VARYING.matcher(path).matches()) {
      return;
    } else if (value.isValueNode()) {
      lines.add(path + " " + value.getNodeType().name().toLowerCase(Locale.ROOT));
      if (KIND.matcher(path).matches()) {
        lines.add(path + " = " + value.asText());
        names.add(value.asText());
      }
    } else if (value.isArray()) {
      value.forEach(item -> addValue(path + "[]", item));
    } else {
      for (Map.Entry<String, JsonNode> field : value.properties()) {
        int before = lines.size();
        addValue(path + "." + field.getKey(), field.getValue());
        if (lines.size() > before) {
          names.add(field.getKey());
        }
      }
    }
  }
}
