package dev.convene.cli.kubernetes;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.cli.format.Json;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Signal;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Writes a Secret, a headless Service and an Indexed Job as one list. All three have one name. */
final class Manifests {
  private static final String CONTAINER = "convene";
  private static final String SECRET_KEY = "secret";
  private static final int PORT = 7400;

  /** Pods may wait for a node, and for their image. The job's own option overrides this. */
  private static final String START_TIMEOUT = "10m";

  /** What a deleted pod gets beyond the job's {@code --grace}, before Kubernetes kills it. */
  private static final int TERMINATION_MARGIN_SECONDS = 25;

  private interface Body {
    void write() throws IOException;
  }

  private final JsonGenerator json;
  private final PodOptions pods;
  private final PodJob job;

  Manifests(JsonGenerator json, PodOptions pods, PodJob job) {
    this.json = json;
    this.pods = pods;
    this.job = job;
  }

  void write(String secret) throws IOException {
    json.writeStringField("apiVersion", "v1");
    json.writeStringField("kind", "List");
    json.writeArrayFieldStart("items");
    resource(
        "v1", "Secret", "data", () -> json.writeBinaryField(SECRET_KEY, secret.getBytes(US_ASCII)));
    resource("v1", "Service", "spec", this::service);
    resource("batch/v1", "Job", "spec", this::job);
    json.writeEndArray();
  }

  private void service() throws IOException {
    json.writeStringField("clusterIP", "None");
    json.writeBooleanField("publishNotReadyAddresses", true);
    object("selector", this::labels);
  }

  private void job() throws IOException {
    json.writeStringField("completionMode", "Indexed");
    json.writeNumberField("completions", pods.pods());
    json.writeNumberField("parallelism", pods.pods());
    // Under a plain backoffLimit, the first pod to fail would have pod 0 deleted, with its log.
    json.writeNumberField("backoffLimitPerIndex", job.maxRestarts());
    object("podFailurePolicy", () -> listOfOne("rules", this::replaceOnlyKilledPods));
    // A job can succeed without a pod that it has lost.
    object(
        "successPolicy",
        () -> listOfOne("rules", () -> json.writeStringField("succeededIndexes", "0")));
    object(
        "template",
        () -> {
          object("metadata", () -> object("labels", this::labels));
          object("spec", this::pod);
        });
  }

  /** Any other status is the job's own, and a new pod would find no Head. */
  private void replaceOnlyKilledPods() throws IOException {
    json.writeStringField("action", "FailIndex");
    object(
        "onExitCodes",
        () -> {
          json.writeStringField("containerName", CONTAINER);
          json.writeStringField("operator", "NotIn");
          Json.numbers(json, "values", List.of(statusAfter(Signal.KILL), statusAfter(Signal.TERM)));
        });
  }

  private void pod() throws IOException {
    json.writeStringField("subdomain", pods.name());
    json.writeStringField("restartPolicy", "Never");
    json.writeNumberField(
        "terminationGracePeriodSeconds", job.grace().toSeconds() + TERMINATION_MARGIN_SECONDS);
    json.writeBooleanField("automountServiceAccountToken", false);
    json.writeBooleanField("enableServiceLinks", false);
    // Process 1 is then the pod's own, which reaps the ranks' orphans.
    json.writeBooleanField("shareProcessNamespace", true);
    object(
        "securityContext",
        () -> {
          json.writeBooleanField("runAsNonRoot", pods.user() != 0);
          json.writeNumberField("runAsUser", pods.user());
          json.writeNumberField("runAsGroup", pods.user());
          object("seccompProfile", () -> json.writeStringField("type", "RuntimeDefault"));
        });
    listOfOne("containers", this::container);
    json.writeArrayFieldStart("volumes");
    volume("secret", "secret", Map.of("secretName", pods.name()));
    // The default has 64 MiB. Only what is used counts against the pod's memory.
    volume("shm", "emptyDir", Map.of("medium", "Memory", "sizeLimit", pods.memory()));
    for (String claim : claims()) {
      volume(nameOf(claim), "persistentVolumeClaim", Map.of("claimName", claim));
    }
    json.writeEndArray();
  }

  private void container() throws IOException {
    json.writeStringField("name", CONTAINER);
    json.writeStringField("image", pods.image());
    Json.strings(json, "command", List.of("convene"));
    Json.strings(json, "args", arguments());
    Json.objects(
        json,
        "env",
        List.copyOf(variables().entrySet()),
        variable -> strings(Map.of("name", variable.getKey(), "value", variable.getValue())));
    object(
        "resources",
        () -> {
          object("requests", () -> strings(pods.resources()));
          object("limits", () -> strings(pods.resources()));
        });
    object(
        "securityContext",
        () -> {
          json.writeBooleanField("allowPrivilegeEscalation", false);
          object("capabilities", () -> Json.strings(json, "drop", List.of("ALL")));
        });
    json.writeArrayFieldStart("volumeMounts");
    mount("secret", PodOptions.SECRET_DIRECTORY);
    mount("shm", PodOptions.SHARED_MEMORY);
    for (PodOptions.Volume volume : pods.volumes()) {
      mount(nameOf(volume.claim()), volume.path());
    }
    json.writeEndArray();
  }

  private Map<String, String> variables() {
    Map<String, String> variables = new TreeMap<>();
    // MPICH fails where process_vm_readv is refused, as by containerd 1.6's seccomp profile.
    variables.put("MPIR_CVAR_CH4_CMA_ENABLE", "0");
    if (job.torchVariables()) {
      // The plain name of a pod does not resolve in another.
      variables.put("MASTER_ADDR", pods.firstPod());
    }
    return variables;
  }

  private List<String> arguments() {
    List<String> words =
        new ArrayList<>(
            List.of(
                "--rendezvous=" + pods.firstPod() + ":" + PORT,
                "--host-count=" + pods.pods(),
                "--secret-file=" + PodOptions.SECRET_DIRECTORY + "/" + SECRET_KEY,
                "--start-timeout=" + START_TIMEOUT));
    // Kubernetes replaces $(NAME) by a variable's value, and $$ by $.
    job.words().forEach(word -> words.add(word.replace("$", "$$")));
    return words;
  }

  private void labels() throws IOException {
    json.writeStringField("app.kubernetes.io/name", "convene");
    json.writeStringField("app.kubernetes.io/instance", pods.name());
  }

  private List<String> claims() {
    return pods.volumes().stream().map(PodOptions.Volume::claim).distinct().toList();
  }

  private String nameOf(String claim) {
    return "claim-" + claims().indexOf(claim);
  }

  private static int statusAfter(Signal signal) {
    return new Failure.Cancelled(signal).status();
  }

  private void resource(String version, String kind, String field, Body body) throws IOException {
    json.writeStartObject();
    json.writeStringField("apiVersion", version);
    json.writeStringField("kind", kind);
    object(
        "metadata",
        () -> {
          json.writeStringField("name", pods.name());
          object("labels", this::labels);
        });
    object(field, body);
    json.writeEndObject();
  }

  private void volume(String name, String kind, Map<String, String> fields) throws IOException {
    json.writeStartObject();
    json.writeStringField("name", name);
    object(kind, () -> strings(fields));
    json.writeEndObject();
  }

  private void mount(String name, String path) throws IOException {
    json.writeStartObject();
    strings(Map.of("name", name, "mountPath", path));
    json.writeEndObject();
  }

  /** In the order of their names, so that the output is the same each time. */
  private void strings(Map<String, String> fields) throws IOException {
    for (Map.Entry<String, String> field : new TreeMap<>(fields).entrySet()) {
      json.writeStringField(field.getKey(), field.getValue());
    }
  }

  private void object(String name, Body body) throws IOException {
    json.writeObjectFieldStart(name);
    body.write();
    json.writeEndObject();
  }

  private void listOfOne(String name, Body body) throws IOException {
    Json.objects(json, name, List.of(body), Body::write);
  }
}
