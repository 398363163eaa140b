package dev.convene.pmix;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where this process's server listens and who this process is, as its launcher left them in the
 * environment.
 *
 * @param encoding the name that goes in the handshake
 * @param release the release of OpenPMIx that the server says it is
 */
record ServerAddress(Proc self, InetSocketAddress server, String encoding, String release) {
  private static final Pattern URI_FORM = Pattern.compile("[^;]*;tcp[46]://\\[?(.+?)]?:(\\d{1,5})");

  static ServerAddress from(Map<String, String> environment) {
    String job = environment.get("PMIX_NAMESPACE");
    String rank = environment.get("PMIX_RANK");
    String release = environment.getOrDefault("PMIX_VERSION", Handshake.VERSION);
    for (String version : Encoding.VERSIONS) {
      String uri = environment.get("PMIX_SERVER_URI" + version);
      if (job != null && rank != null && uri != null) {
        return parse(job, rank, uri, "v" + version, release);
      }
    }
    throw new PmixException(
        Status.UNREACHABLE,
        "no PMIx server is named in the environment; start this program with a launcher, as in 'convene -n 2 Program.java'");
  }

  private static ServerAddress parse(
      String job, String rank, String uri, String encoding, String release) {
    Matcher address = URI_FORM.matcher(uri);
    if (!address.matches()
        || !rank.matches("\\d{1,9}")
        || Integer.parseInt(address.group(2)) > 0xffff) {
      throw new PmixException(
          Status.BAD_PARAMETER,
          "cannot use PMIX_RANK '" + rank + "' with the server '" + uri + "'");
    }
    return new ServerAddress(
        new Proc(job, Integer.parseInt(rank)),
        new InetSocketAddress(address.group(1), Integer.parseInt(address.group(2))),
        encoding,
        release);
  }
}
