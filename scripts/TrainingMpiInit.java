import static dev.convene.pmix.standard.Standard.PMIX_HWLOC_XML_V2;
import static dev.convene.pmix.standard.Standard.PMIX_REGISTER_CLEANUP;

import dev.convene.pmix.Pmix;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.PmixRequest;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Semaphore;

/** A rank of the training job. It makes the PMIx requests that Open MPI makes in every MPI_Init. */
class TrainingMpiInit {
  public static void main(String[] arguments) throws IOException, InterruptedException {
    Semaphore heard = new Semaphore(0);
    try (Pmix pmix = Pmix.connect();
        var _ = pmix.events().register(event -> heard.release(), 1)) {
      pmix.events().raise(1, Range.JOB, new Info("model", Value.of("MPI")));
      heard.acquire();
      registerCleanup(pmix.self());
      pmix.getAsync(Proc.all(pmix.self().job()), PMIX_HWLOC_XML_V2).exceptionally(_ -> null).join();
      pmix.fence();
    }
  }

  /** The Java client has no call for this, so it takes a connection of its own. */
  private static void registerCleanup(Proc self) throws IOException {
    Value file = Value.of(System.getenv("PMIX_SERVER_TMPDIR") + "/segment");
    Directives cleanup = new Directives(List.of(new Info(PMIX_REGISTER_CLEANUP, file)));
    String uri = System.getenv("PMIX_SERVER_URI41");
    int port = Integer.parseInt(uri.substring(uri.lastIndexOf(':') + 1));
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      InputStream in = socket.getInputStream();
      OutputStream out = socket.getOutputStream();
      out.write(Handshake.of(self, "v41").toArray(0, 0));
      in.readNBytes(2 * Integer.BYTES);
      for (PmixRequest request :
          List.of(new PmixRequest.JobControl(List.of(self), cleanup), new PmixRequest.Finalize())) {
        byte[] body = request.toArray(Encoding.VARIABLE);
        out.write(new Header(Header.FIRST_REQUEST_TAG, body.length).toArray(0));
        out.write(body);
        in.readNBytes(Header.read(in.readNBytes(Header.SIZE)).length());
      }
    }
  }
}
