package dev.convene.fuzz;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.Json;
import dev.convene.cli.kubernetes.KubernetesCommand;
import dev.convene.cli.launch.HwlocXml;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.launch.RendezvousOptions;
import dev.convene.cli.launch.SignalOptions;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.DefaultOptions;
import dev.convene.cli.options.DialectSettings;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Subcommand;
import dev.convene.cli.topology.TopologyCommand;
import dev.convene.cli.topology.TopologyDrawing;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.main.DryRun;
import dev.convene.runtime.plan.hosts.Rendezvous;
import dev.convene.runtime.plan.hosts.TextFile;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * A command line, as far as its plan. The input's first line has variables and words as in a shell,
 * and the rest is in every file that they name.
 */
record CommandLines(List<String> samples) implements FuzzTarget {
  private static final DryRun.Machine MACHINE =
      new DryRun.Machine(
          Map.of(Level.CORE, parts(2), Level.PACKAGE, parts(4)), parts(8).getFirst());

  /** A plan of more is no fault, only slow. */
  private static final int MOST_PLANNED = 10_000;

  /** The value {@code ~} of a variable. Convene reads these files only where they exist. */
  private static final Path HOME =
      withFiles("convene/defaults", ".openmpi/mca-params.conf", ".prte/mca-params.conf");

  static CommandLines options() {
    return new CommandLines(
        List.of(
            "-n 2 -H a:2,u@b:* --map-by ppr:1:package:PE=2 --rank-by span --bind-to core:overload-allowed x y",
            "-np 3 --oversubscribe --cpu-set 0,2-3 --map-by l3cache:span -x A=1 -x 'B*' x : -n 1 -wdir /w y",
            "-ppn 2 -hosts a,b -genv A 1 -envlist B -bind-to user:0+1,2 -l -outfile-pattern o.%r x",
            "--mca rmaps_base_mapping_policy node --mca btl self --prefix /p --append-env 'A[,]' b x",
            "--timeout 1.5m --grace 2s --stdin 0 --output tag,timestamp,dir=d:nocopy --json x",
            "-H a,b --ssh-agent 'ssh -p 1' --ports 5000-5002 --iface lo --fan-out 2 -usize 9 x",
            "SLURM_JOB_NODELIST='r[1-2]n[08-09],c' SLURM_TASKS_PER_NODE='2(x4),1' SLURM_JOB_ID=1 x",
            "I_MPI_PIN_DOMAIN=omp:compact OMP_NUM_THREADS=2 I_MPI_PIN_PROCESSOR_EXCLUDE_LIST=1 -n 3 x",
            "I_MPI_PIN_PROCESSOR_LIST=all:grain=2,shift=half,preoffset=1 I_MPI_PIN_CELL=unit -n 3 x",
            "-binding 'domain=[0x3,f0];offset=1' -genv I_MPI_PIN_PROCESSOR_LIST 3-1,-1 -n 3 x",
            "--dialect openmpi4 -H a:4,b:4 --map-by ppr:1:socket:PE=2 --rank-by core x",
            "--dialect openmpi5 -n 2 --map-by package:PE=2 --display map,bind --rtos timeout=5 x",
            "HYDRA_BINDING=core MPIEXEC_PORT_RANGE=5:9 --dialect mpich -hosts a:2,b -ppn 1 -map-by socket -n 3 x",
            "I_MPI_PERHOST=allcores I_MPI_JOB_TIMEOUT=5 --dialect intel -hosts-group 'n[1-2]' -n 3 x",
            "SLURM_JOB_ID=1 SLURM_JOB_NODELIST=a,b SLURM_TASKS_PER_NODE='2(x2)' SLURM_DISTRIBUTION=cyclic:block x",
            "SLURM_JOB_ID=1 SLURM_HET_SIZE=2 SLURM_JOB_NODELIST_HET_GROUP_0=a SLURM_TASKS_PER_NODE_HET_GROUP_0=1"
                + " SLURM_JOB_NODELIST_HET_GROUP_1=b SLURM_TASKS_PER_NODE_HET_GROUP_1=2 x : y",
            "-n 2 --threads 2 --watchdog 1m --max-restarts 2 --forward-signals USR1,28 --show-ranks 0-1 x",
            "-n 2 --jvm-option -Xmx1g --debug-rank 1:5005 --stage a --stage-dir /d --name n -cp a.jar Main",
            "LSB_MCPU_HOSTS='a 2 b 1' MPIEXEC_TIMEOUT=5 OMPI_MCA_hwloc_base_binding_policy=none x",
            "JOB_COMPLETION_INDEX=1 --rendezvous a:7400 --host-count 2 --secret-file f x\n"
                + "0123456789".repeat(4)
                + "\r\n",
            "--rendezvous [fd00::1]:1 --host-count 9 --host-index 8 --secret-file f x\n\ufeff"
                + "\u00e9".repeat(20),
            "kubernetes --image r.example:5/i:1 --pods 2 --name n-1 --cpus-per-pod 0.5 --mem-per-pod 1.5G --run-as 0 -- x '$(A)'",
            "kubernetes --image i --pods 1 --cpus-per-pod 5m --gpus-per-pod a.b/c=2 --volume v:/v -- --max-restarts 1 --grace 1m x"));
  }

  static CommandLines optionFiles() {
    return new CommandLines(
        List.of(
            "XDG_CONFIG_HOME=~ -n 2 x\n# mine\n--timeout 1m -x 'A=b c' \\\n --mca btl self\n--bind-to core\n",
            "--tune f -n 2 x\nbtl = self\n--mca rmaps_base_mapping_policy node -x A=1\n",
            "HOME=~ --dialect openmpi4 -n 2 x\nhwloc_base_binding_policy = \"core\" # c\nmca_base_env_list=A=1;B\n",
            "HOME=~ --dialect openmpi5 -n 2 x\nrmaps_default_mapping_policy=core:oversubscribe\n"));
  }

  static CommandLines files() {
    return new CommandLines(
        List.of(
            "--hostfile f x\n# hosts\na slots=2 max-slots=4\r\nu@b slots = 1 # b\n^c\n[::1]:2\n",
            "-f f -n 3 x\na:2 binding=user:0,1 user=u\nb \\\n slots=1\n",
            "--rankfile f -H a,b x\nrank 0=a slot=0-1\nrank 1=+n1 slot=1:0;0:*\n",
            "--app f\n-n 1 -x 'A=\"1' x \"a b\"\n-n 1 y : -n 1 z\n",
            "PBS_NODEFILE=f x\na\na\nb\n",
            "PE_HOSTFILE=f x\na 2 q UNDEFINED\nb 1 q\n",
            """
            --topology f -n 2 --bind-to core x
            <topology><object type="Package" cpuset="0x3"><object type="NUMANode" cpuset="0x3"/>
            <object type="Core" cpuset="0x1"><object type="PU" cpuset="0x1"/></object>
            <object type="Core" cpuset="0x2"><object type="PU" cpuset="0x0,0x2"/></object></object></topology>
            """,
            """
            ROCR_VISIBLE_DEVICES=1,0 topology --topology f -n 2 --gpus-per-rank 1
            <topology><object type="Machine" cpuset="0x3" allowed_cpuset="0x3" allowed_nodeset="0x1">
            <object type="NUMANode" os_index="0" cpuset="0x3" local_memory="4096"/>
            <object type="Cache" depth="2" cpuset="0x3"><object type="PU" cpuset="0x1"/><object type="PU" cpuset="0x2"/></object>
            <object type="PCIDev" pci_busid="0000:c1:00.0" pci_type="0380 [1002:7408]"><object type="OSDev" name="rsmi1">
            <info name="AMDUUID" value="ab"/></object><object type="OSDev" name="rsmi0"/></object>
            <object type="PCIDev" pci_busid="0000:c5:00.0" pci_type="0200 [17db:0501]"><object name="hsi0" osdev_type="2"/></object>
            </object></topology>
            """));
  }

  @Override
  public List<byte[]> seeds() {
    return samples.stream().map(RawText::encode).toList();
  }

  @Override
  public boolean read(byte[] input) throws IOException {
    int end =
        IntStream.range(0, input.length)
            .filter(at -> input[at] == '\n')
            .findFirst()
            .orElse(input.length);
    byte[] file = Arrays.copyOfRange(input, Math.min(end + 1, input.length), input.length);
    try {
      List<String> words = new ArrayList<>(TextFile.words(RawText.decode(input, 0, end)));
      Map<String, String> variables = new TreeMap<>();
      while (!words.isEmpty() && words.getFirst().matches("\\w+=.*")) {
        String[] pair = words.removeFirst().split("=", 2);
        variables.put(pair[0], pair[1].equals("~") ? HOME.toString() : pair[1]);
      }
      Caller caller =
          new Caller(words, variables, new int[0], "/nowhere", "own", Limits.NONE, name -> file);
      CommandLine typed = CommandLine.parse(caller, words);
      CommandLine line = DialectSettings.addTo(DefaultOptions.read(typed).addTo(typed));
      if (line.subcommand() == Subcommand.TOPOLOGY && line.all().has(Option.TOPOLOGY)) {
        return draws(line);
      } else if (line.subcommand() == Subcommand.KUBERNETES) {
        return writesManifests(line);
      } else if (line.subcommand() != Subcommand.RUN) {
        return true;
      } else if (line.all().has(Option.RENDEZVOUS)) {
        return RendezvousOptions.of(line).rendezvous().secret().length >= Rendezvous.MIN_SECRET;
      }
      ParsedJob job = ParsedJob.of(line, warning -> {});
      var _ = SignalOptions.forwarded(line, warning -> {});
      DryRun.Machine machine = line.all().has(Option.TOPOLOGY) ? HwlocXml.read("f", file) : MACHINE;
      if (job.cluster().access().plugins().isEmpty() && isSmall(job)) {
        DryRun.of(job.spec(), job.cluster(), Optional.of(machine), variables);
      }
      return true;
    } catch (JobException refusal) {
      return false;
    }
  }

  private static boolean writesManifests(CommandLine line) throws JobException, IOException {
    Json.Fields manifests = KubernetesCommand.manifests(line);
    try (JsonGenerator json = new JsonFactory().createGenerator(OutputStream.nullOutputStream())) {
      json.writeStartObject();
      manifests.write(json);
    }
    return true;
  }

  private static boolean draws(CommandLine line) throws JobException {
    ParsedJob job = ParsedJob.of(line.withDefaultProgram("x"), warning -> {});
    return job.cluster().access().plugins().isEmpty()
        && isSmall(job)
        && !new TopologyDrawing(TopologyCommand.layout(line, warning -> {})).toString().isEmpty();
  }

  private static boolean isSmall(ParsedJob job) {
    return job.spec().apps().stream().allMatch(app -> app.ranks().orElse(0) <= MOST_PLANNED)
        && job.cluster().hosts().stream().mapToLong(host -> host.slots().orElse(1)).sum()
            <= MOST_PLANNED;
  }

  private static Path withFiles(String... names) {
    Path folder = Scratch.folder();
    try {
      for (String name : names) {
        Files.createDirectories(folder.resolve(name).getParent());
        Files.createFile(folder.resolve(name));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return folder;
  }

  private static List<CpuSet> parts(int size) {
    return IntStream.range(0, 8 / size)
        .mapToObj(
            part -> CpuSet.of(IntStream.range(part * size, (part + 1) * size).boxed().toList()))
        .toList();
  }
}
