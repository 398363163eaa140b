package dev.convene.cli.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.plan.hosts.TextFile;
import java.io.IOException;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Kubernetes makes of the manifests is tested in interop. */
class KubernetesCommandTest {
  private static final String RIGHT = "--image i --pods 3 ";

  @Test
  void theOptionsReachTheManifests() throws JobException, IOException {
    assertThat(
            manifests(
                RIGHT
                    + "--name n --cpus-per-pod 8 --mem-per-pod 1.5G --gpus-per-pod 2 --volume d.e-1://d/./"
                    + " -- --max-restarts 4 --grace 1m --app file-in-the-image"))
        .contains(
            "'requests':{'cpu':'8','memory':'1536Mi','nvidia.com/gpu':'2'}",
            "'limits':{'cpu':'8','memory':'1536Mi','nvidia.com/gpu':'2'}",
            "'emptyDir':{'medium':'Memory','sizeLimit':'1536Mi'}",
            "'completions':3,'parallelism':3,'backoffLimitPerIndex':4",
            "'terminationGracePeriodSeconds':85",
            "'--rendezvous=n-0.n:7400','--host-count=3'",
            "{'mountPath':'/d','name':'claim-0'}");
  }

  @Test
  void wordsStayTextAndEachSecretIsNew() throws JobException, IOException {
    String line = RIGHT + "-- x '$(HOME)' '$$' 'a\\b' '' : y";
    assertThat(manifests(line))
        .contains("'x','$$(HOME)','$$$$','a\\\\b','',':','y']")
        .isNotEqualTo(manifests(line));
    assertThatThrownBy(() -> manifests(RIGHT + "-- x " + RawText.decode(new byte[] {-1})))
        .hasMessageContaining("is not UTF-8");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --                         | no program to run
          -n 2 x                     | -n is not for kubernetes
          -- --pods 2 x              | --pods is not a launch option
          -- -H a x                  | -H is not for a job on Kubernetes
          -- x : --host-count 2 y    | --host-count is not for a job on Kubernetes
          -- --gpus-per-rank 1 x     | give --gpus-per-pod N
          -- -n abc x                | -n needs a whole number
          -- --timeout soon x        | --timeout needs
          -- --map-by bogus x        | bogus
          -- --start-timeout x x     | --start-timeout needs
          -- --spare-hosts 5 x       | needs at least 6, but the job has 3
          -- --forward-signals no x  | --forward-signals
          -- --trace-limit 1M x      | --trace-limit needs --trace
          -- --topology t.xml x      | --topology needs --dry-run
          -- --timeout soon --app f  | --timeout needs
          -- --app f x               | --app names the programs
          -- --rankfile f -n abc x   | -n needs a whole number
          --name Solver -- x         | --name needs up to 52 lower-case
          --image --name -- x        | --image needs the name of a container image
          --pods 0 -- x              | --pods needs a whole number from 1 to 10000
          --cpus-per-pod 0.0 -- x    | a number of CPUs above 0
          --mem-per-pod 16 -- x   | a size of 128M or more
          --gpus-per-pod cpu=1 -- x  | a number of GPUs
          --volume data -- x         | a claim and an absolute path
          --volume d:/dev/shm -- x   | a path that no other volume has
          --volume d:/dev/shm/ -- x  | a path that no other volume has
          --volume d:/run//./convene -- x | a path that no other volume has
          --volume d:/a --volume e:/a/ -- x | a path that no other volume has
          --volume d:/a/../dev/shm -- x | a path below / that has no
          --volume d:// -- x         | a path below / that has no
          --volume a.:/x -- x        | name of lower-case letters
          --volume a-:/x -- x        | name of lower-case letters
          --volume a..b:/x -- x      | name of lower-case letters
          --volume a.-b:/x -- x      | name of lower-case letters
          """)
  void aMistakeIsNamed(String words, String error) {
    assertThatThrownBy(() -> manifests(RIGHT + words)).hasMessageContaining(error);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--rankfile f x",
        "--map-by seq:file=f x",
        "--tune f x",
        "-n 2 --app f",
        "--stage f --trace t --wdir d -x ONLY_IN_THE_IMAGE x :",
        "--max-restarts 1 --spare-hosts 2 x",
        "--nolocal x"
      })
  void aRightJobIsCheckedWithoutTheFilesOfItsPods(String job) throws JobException, IOException {
    assertThat(manifests(RIGHT + "-- " + job)).contains("'" + job.replace(" ", "','") + "']");
  }

  /** On one line, with single quotes. */
  private static String manifests(String options) throws JobException, IOException {
    List<String> words = TextFile.words("kubernetes " + options);
    TextFile.Reader noFiles =
        name -> {
          throw new JobException("read " + name);
        };
    Caller caller = new Caller(words, Map.of(), new int[0], "/", "own", Limits.NONE, noFiles);
    StringWriter text = new StringWriter();
    try (JsonGenerator json = new JsonFactory().createGenerator(text)) {
      json.writeStartObject();
      KubernetesCommand.manifests(CommandLine.parse(caller, words)).write(json);
    }
    return text.toString().replace('"', '\'');
  }
}
