package dev.convene.interop.dialects;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.util.Base64;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

/**
 * Output in other forms and in files, input for other ranks, and jobs that go on after a failure.
 */
@Sandboxed
class StreamsTest {
  private static final String BOTH = "echo out$CONVENE_RANK; echo err$CONVENE_RANK >&2";

  /** Markup, every byte, and a line that never ends; then a failure. */
  private static final String AWKWARD =
      """
      echo '<a b="c">&amp; ]]> é'
      for byte in {0..255}; do printf -v octal '%o' $byte; printf "\\\\$octal"; done
      printf '\\xef\\xbf\\xbe\\r\\nend'
      printf '\\1<\\n' >&2
      exit 3
      """;

  @Test
  void xmlKeepsEveryByteOfAFailedJob(Sandbox sandbox) throws Exception {
    sandbox.shell("bash -c \"$1\" >wanted || true").with(AWKWARD).run();
    Document xml = parse(sandbox.convene("-n 1 --xml").script(AWKWARD).run().expect(3).stdout());

    StringBuilder bytes = new StringBuilder();
    NodeList lines = xml.getElementsByTagName("stdout");
    for (int i = 0; i < lines.getLength(); i++) {
      Element line = (Element) lines.item(i);
      String text = line.getTextContent();
      bytes.append(
          new String(
              line.hasAttribute("encoding")
                  ? Base64.getDecoder().decode(text)
                  : text.getBytes(UTF_8),
              ISO_8859_1));
    }
    assertThat(bytes)
        .hasSizeGreaterThan(256)
        .hasToString(Files.readString(sandbox.file("wanted"), ISO_8859_1));
    assertThat(status(xml, "exit")).isEqualTo("3");
    assertThat(status(xml, "end")).isEqualTo("3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      -n 2 <absent&>                      | 127
      --timeout 0.2 -n 2 sleep 1000       | 124
      --no-oversubscribe -n 60000 true    | 125
      """)
  void xmlIsWholeHoweverTheJobEnds(String words, int status, Sandbox sandbox) throws Exception {
    assertThat(sandbox.convene("--xml-file job.xml " + words).run().expect(status).stdout())
        .isEmpty();
    assertThat(status(parse(Files.readString(sandbox.file("job.xml"))), "end"))
        .isEqualTo("" + status);
  }

  @Test
  void xmlIsWholeAfterASignal(Sandbox sandbox) throws Exception {
    Running job = sandbox.convene("-n 2 --output xml").script("echo ready; sleep 1000").start();
    assertThat(
            status(
                parse(job.awaitStdout("ready").signal("TERM").finish().expect(143).stdout()),
                "end"))
        .isEqualTo("143");
  }

  @Test
  void jsonKeepsEveryByteOfAFailedJob(Sandbox sandbox) {
    String reader =
        """
        import base64, json, subprocess, sys
        events = [json.loads(line) for line in open('job.json', encoding='utf-8', newline='\\n')]
        out = b''.join(base64.b64decode(e['base64']) if 'base64' in e else e['text'].encode()
                       for e in events if e.get('stream') == 'stdout')
        print(out == subprocess.run(['bash', '-c', sys.argv[1]], capture_output=True).stdout, len(out) > 256)
        print([(e['type'], e['status']) for e in events if 'status' in e])
        """;
    sandbox.shell("convene -n 1 --json bash -c \"$1\" >job.json").with(AWKWARD).run().expect(3);
    assertThat(
            sandbox
                .command(Mpi.OPEN_MPI_5.tool("python"), "-c", reader, AWKWARD)
                .run()
                .expect(0)
                .lines())
        .containsExactly("True True", "[('exit', 3), ('end', 3)]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      --output-filename d                         | d/1/rank.1/stdout | d/1/rank.1/stderr | 2
      --output-filename d:nocopy                  | d/1/rank.1/stdout | d/1/rank.1/stderr | 0
      --output dir=d%r:nocopy                     | d%r/1/rank.1/stdout | d%r/1/rank.1/stderr | 0
      --output file=f                             | f.1.1.out         | f.1.1.err         | 2
      -outfile-pattern o.%r -errfile-pattern e/%r | o.1               | e/1               | 0
      """)
  void eachRankHasItsFiles(String words, String out, String err, int shown, Sandbox sandbox) {
    sandbox.write(out, "left from an earlier run\n");
    assertThat(sandbox.convene("-n 2 " + words).script(BOTH).run().expect(0).lines())
        .hasSize(shown);
    assertThat(sandbox.file(out)).hasContent("out1");
    assertThat(sandbox.file(err)).hasContent("err1");
  }

  @Test
  void manyRanksShareOneFileOrHaveTheirOwn(Sandbox sandbox) throws IOException {
    sandbox
        .convene("-n 20 -outfile-pattern all -errfile-pattern e%r")
        .script(BOTH + "; " + BOTH)
        .run()
        .expect(0);
    assertThat(Files.readAllLines(sandbox.file("all"))).hasSize(40).contains("out0", "out19");
    for (int rank = 0; rank < 20; rank++) {
      assertThat(sandbox.file("e" + rank)).hasContent(("err" + rank + "\n").repeat(2));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-outfile-pattern full/1/rank.0/stdout",
        "--output-filename full:nocopy",
        "--xml-file full/1/rank.0/stdout"
      })
  void aFullDiskEndsTheJob(String words, Sandbox sandbox) {
    sandbox.shell("mkdir -p full/1/rank.0; ln -s /dev/full full/1/rank.0/stdout").run().expect(0);
    assertThat(sandbox.convene("-n 1 " + words + " yes").run().expect(125).stderr())
        .contains("full/1/rank.0/stdout", "no space left");
    sandbox.assertNothingLeft();
  }

  @Test
  void streamsAreMergedAndStamped(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 1 --merge-stderr-to-stdout --timestamp-output -l")
            .script(BOTH)
            .run()
            .expect(0);
    assertThat(job.stderr()).isEmpty();
    assertThat(job.stdout()).matches("\\[\\d{4}-\\S+T\\S+] \\[0] out0\n\\[\\S+] \\[0] err0\n");
  }

  @Test
  void tagsAreColouredOnlyOnATerminal(Sandbox sandbox) {
    Command terminal =
        sandbox
            .command("script", "-qec", "convene -l -n 1 echo hi", "/dev/null")
            .env("TERM", "xterm");
    assertThat(terminal.run().expect(0).stdout()).contains("\033[32m[0] \033[0mhi");
    assertThat(terminal.env("NO_COLOR", 1).run().expect(0).stdout())
        .contains("[0] hi")
        .doesNotContain("\033");
    assertThat(sandbox.convene("-l -n 1 echo hi").env("TERM", "xterm").run().stdout())
        .isEqualTo("[0] hi\n");
  }

  @ParameterizedTest
  @CsvSource({"1, 0 1288895 0", "all, 1288895 1288895 1288895", "none, 0 0 0"})
  void stdinGoesWhereItIsSent(String reader, String sizes, Sandbox sandbox) {
    Command job =
        sandbox.shell(
            "seq 200000 >in; convene -n 3 -l --stdin $1 wc -c <in | sort | cut -d' ' -f2 | xargs");
    assertThat(job.with(reader).run().expect(0).lines()).containsExactly(sizes);
  }

  @Test
  void stdinForAllOutlastsARankThatDoesNotRead(Sandbox sandbox) {
    Command job = sandbox.shell("seq 200000 | convene --stdin all -n 1 true : -n 1 wc -l");
    assertThat(job.run().expect(0).lines()).containsExactly("200000");
  }

  @Test
  void keepGoingGivesTheFirstFailure(Sandbox sandbox) {
    Running job =
        sandbox
            .convene("-n 3 --keep-going")
            .script("((CONVENE_RANK != 1)) || exit 5; await go; echo finished; exit $CONVENE_RANK")
            .start();
    job.awaitStderr(Host.rank(1) + " exited with code 5");
    sandbox.touch("go");
    assertThat(job.finish().expect(5).lines()).containsExactly("finished", "finished");
  }

  private static Document parse(String xml) throws Exception {
    return DocumentBuilderFactory.newDefaultInstance()
        .newDocumentBuilder()
        .parse(new InputSource(new StringReader(xml)));
  }

  private static String status(Document xml, String element) {
    return ((Element) xml.getElementsByTagName(element).item(0)).getAttribute("status");
  }
}
