package dev.convene.runtime.plan.hosts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.job.Seat;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hostfiles, rankfiles, allocations and lines at each limit, and one past it. */
class FileLimitsTest {
  @Test
  void sizeOfAFile() throws JobException {
    byte[] bytes = new byte[64 << 20];
    Arrays.fill(bytes, (byte) '#');
    bytes[bytes.length - 2] = '\n';
    bytes[bytes.length - 1] = 'z';

    assertThat(TextFile.of("f", bytes).lines())
        .containsExactly(new TextFile.Line("f", 2, List.of("z")));
    assertThatThrownBy(() -> TextFile.of("f", Arrays.copyOf(bytes, bytes.length + 1)))
        .hasMessage("'f' is larger than the limit of 64 MiB");
  }

  @Test
  void linesOfAFile() throws JobException {
    String lines = "a\n".repeat(1_000_000);

    assertThat(file(lines).lines().size()).isEqualTo(1_000_000);
    assertThatThrownBy(() -> file(lines + "a"))
        .hasMessage("f, line 1000001: a file may have 1000000 lines at most");
  }

  @Test
  void wordsOfAFile() throws JobException {
    String words = ("a ".repeat(1000) + "\n").repeat(4000);

    assertThat(file(words).lines().stream().mapToInt(line -> line.words().size()).sum())
        .isEqualTo(4_000_000);
    assertThatThrownBy(() -> file(words + "a"))
        .hasMessage("f, line 4001: a file may have 4000000 words at most");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "\n", "\r\n"})
  void theEndOfALineIsNoPartOfItsLength(String end) throws JobException {
    String word = "x".repeat(1 << 20);

    assertThat(firstLine(word + end).words()).containsExactly(word);
    assertThatThrownBy(() -> firstLine(word + "x" + end))
        .hasMessage("f, line 1: it is longer than the limit of 1 MiB");
  }

  @Test
  void cpusOfARankfile() throws JobException {
    StringBuilder ranks = new StringBuilder();
    for (int rank = 0; rank < 1000; rank++) {
      ranks.append("rank ").append(rank).append("=a slot=0-99:0-79\n");
    }

    assertThat(
            Rankfile.read(file(ranks.toString()), List.of()).stream()
                .flatMap(seat -> seat.spots().stream())
                .mapToInt(spot -> spot.cores().size())
                .sum())
        .isEqualTo(8_000_000);
    assertThatThrownBy(() -> Rankfile.read(file(ranks + "rank 1000=a slot=0"), List.of()))
        .hasMessage("f, line 1001: a file may name 8000000 CPUs at most");
  }

  /** A set of 3,939 CPUs counts as 4,000. */
  @Test
  void cpusOfAHostfile() throws JobException {
    String hosts = "a binding=user:0-3938\n".repeat(2000);

    assertThat(Hostfile.read(file(hosts))).hasSize(2000);
    assertThatThrownBy(() -> Hostfile.read(file(hosts + "a binding=user:0")))
        .hasMessage("f, line 2001: a file may name 8000000 CPUs at most");
  }

  @Test
  void differentSetsOfCpus() throws JobException {
    String ranks = "rank 0=a slot=0-49999:0\nrank 1=a slot=0-49999:1\n";

    List<Seat> seats = Rankfile.read(file(ranks + "rank 2=a slot=7:1"), List.of());

    assertThat(seats.get(2).spots()).singleElement().isSameAs(seats.get(1).spots().get(7));
    assertThatThrownBy(() -> Rankfile.read(file(ranks + "rank 2=a slot=7:2"), List.of()))
        .hasMessage("f, line 3: a file may name 100000 different sets of CPUs at most");
  }

  @Test
  void cpusOfABinding() throws JobException {
    Binding.Listed binding =
        (Binding.Listed) new LayoutBuilder().bindTo("user:0-8190,8191").build().binding();

    assertThat(binding.sets()).map(CpuSet::toString).containsExactly("0-8190", "8191");
    assertThatThrownBy(() -> new LayoutBuilder().bindTo("user:0-8190,8191,0").build())
        .hasMessageContaining("8192 CPUs at most");
  }

  @Test
  void hostsOfASlurmAllocation() throws JobException {
    List<HostEntry> hosts = slurm("n[1-1000000]", "2(x1000000)");

    assertThat(hosts.size()).isEqualTo(1_000_000);
    assertThat(hosts.getLast()).isEqualTo(HostEntry.of("n1000000").slots(2));
    assertThatThrownBy(() -> slurm("n[0-1000000]", "2"))
        .hasMessageEndingWith("more than 1000000 hosts");
    assertThatThrownBy(() -> slurm("n", "2(x1000000),1"))
        .hasMessageEndingWith("more than 1000000 hosts");
  }

  @Test
  void nameOfAHost() throws JobException {
    String name = "n".repeat(254) + "1";
    String refusal = "a name may have 255 bytes at most";

    assertThat(Hostfile.list(name + ":2")).containsExactly(HostEntry.of(name).slots(2));
    assertThat(slurm("n".repeat(254) + "[1]", "2")).containsExactly(HostEntry.of(name).slots(2));
    assertThatThrownBy(() -> Hostfile.list(name + "0:2")).hasMessageEndingWith(refusal);
    assertThatThrownBy(() -> slurm(name + "[0]", "2")).hasMessageEndingWith(refusal);
  }

  private static TextFile file(String text) throws JobException {
    return TextFile.of("f", text.getBytes(UTF_8));
  }

  private static TextFile.Line firstLine(String text) throws JobException {
    return LineReader.of("f", text.getBytes(UTF_8), 1 << 20).next();
  }

  private static List<HostEntry> slurm(String hosts, String tasks) throws JobException {
    return Allocation.of(
        Map.of("SLURM_JOB_NODELIST", hosts, "SLURM_TASKS_PER_NODE", tasks), name -> new byte[0]);
  }
}
