package dev.convene.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/**
 * All that a rank says to a real server in PMI-1 or PMI-2, from its first byte. {@code $I} stands
 * for its ticket, {@code $K} for its key space, and a line that starts with {@code $L} gets its
 * length as PMI-2 wants it.
 */
final class PmiRequests implements FuzzTarget {
  private static final String FIRST =
      "cmd=initack pmiid=$I\ncmd=init pmi_version=1 pmi_subversion=1\n";
  private static final String SECOND =
      "cmd=init pmi_version=2 pmi_subversion=0\n$Lcmd=fullinit;srcid=$I;\n";

  @Override
  public List<byte[]> seeds() {
    return Stream.of(
            FIRST
                + "cmd=get_maxes\ncmd=get_appnum\ncmd=get_my_kvsname\ncmd=get_universe_size\ncmd=finalize\n",
            FIRST
                + "cmd=put kvsname=$K key=a value=b c\ncmd=get kvsname=$K key=PMI_process_mapping\ncmd=barrier_in\n",
            FIRST
                + "cmd=publish_name service=a port=b\ncmd=lookup_name service=a\ncmd=unpublish_name service=a\n",
            FIRST + "cmd=barrier_in group=0:7\ncmd=barrier_in group=NODE:1\n",
            FIRST + "cmd=abort exitcode=3 message=why\n",
            FIRST
                + """
                mcmd=spawn
                nprocs=1
                execname=x
                totspawns=1
                spawnssofar=1
                arg1=a b
                argcnt=1
                preput_num=1
                preput_key_0=a
                preput_val_0=b
                info_num=1
                info_key_0=host
                info_val_0=b
                endcmd
                """,
            SECOND
                + "$Lcmd=job-getid;\n$Lcmd=kvs-put;key=a;value=b;;c;\n$Lcmd=kvs-get;jobid=$K;srcid=0;key=a;\n$Lcmd=kvs-fence;\n",
            SECOND
                + "$Lcmd=info-putnodeattr;key=k;value=v;\n$Lcmd=info-getnodeattr;thrid=9;key=k;wait=TRUE;\n$Lcmd=info-getjobattr;key=universeSize;\n",
            SECOND
                + "$Lcmd=name-publish;name=a;port=b;\n$Lcmd=name-lookup;name=a;\n$Lcmd=name-unpublish;name=a;\n$Lcmd=finalize;\n",
            SECOND
                + "$Lcmd=spawn;ncmds=1;preputcount=1;ppkey0=a;ppval0=b;subcmd=x;maxprocs=1;argc=1;argv0=a;"
                + "infokeycount=1;infokey0=host;infoval0=b;\n",
            SECOND + "$Lcmd=abort;isworld=TRUE;msg=why;\n")
        .map(text -> text.getBytes(ISO_8859_1))
        .toList();
  }

  @Override
  public List<String> guides() {
    return List.of("runtime.core.pmi.**", "runtime.core.exchange.**");
  }

  @Override
  public boolean read(byte[] input) {
    // Starting the job takes most of the time, and a second host adds nothing to the parsers.
    return SimulatedJob.run(
        1,
        process -> {
          String text =
              new String(input, ISO_8859_1)
                  .replace("$I", process.environment().get("PMI_ID"))
                  .replace("$K", process.environment().get("PMIX_NAMESPACE"));
          String framed =
              Stream.of(text.split("\n", -1)).map(PmiRequests::frame).collect(joining());
          if (!framed.isEmpty()) {
            process.connect().write(framed.getBytes(ISO_8859_1));
          }
        });
  }

  private static String frame(String line) {
    return line.startsWith("$L")
        ? "%-6d%s".formatted(line.length() - 2, line.substring(2))
        : line.isEmpty() ? "" : line + "\n";
  }
}
