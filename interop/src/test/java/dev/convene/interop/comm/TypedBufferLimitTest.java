package dev.convene.interop.comm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.Format;
import dev.convene.buffer.Types;
import dev.convene.comm.Communicator;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A typed buffer of 2 GB passes between two ranks, and a larger one is refused by its sender. */
@Sandboxed
class TypedBufferLimitTest {
  /** Rank 0 sends the largest buffer and tries one more byte. Rank 1 prints what it got. */
  public static final class Rank {
    private static final int LARGEST = Integer.MAX_VALUE - 8;

    private Rank() {}

    public static void main(String[] unused) {
      try (Communicator world = Communicator.world()) {
        Buffer buffer = new Buffer(Format.NON_DESCRIBED);
        if (world.rank() == 1) {
          world.receive(buffer, 0, 0);
          System.out.println(buffer.remaining() + " bytes from " + buffer.unpack(Types.INT32));
          return;
        }
        buffer.pack(Types.INT32, 42);
        byte[] block = new byte[1 << 20];
        while (LARGEST - buffer.remaining() > block.length) {
          buffer.load(block);
        }
        world.send(buffer.load(new byte[(int) (LARGEST - buffer.remaining())]), 1, 0);
        try {
          world.send(buffer.load(new byte[1]), 1, 0);
        } catch (IllegalStateException refusal) {
          System.out.println(refusal.getMessage());
        }
      }
    }
  }

  @Test
  @Tag("long")
  void aTypedBufferMayHaveTwoGigabytes(Sandbox sandbox) throws IOException {
    String kibibytes =
        Files.readString(Path.of("/proc/meminfo"))
            .replaceAll("(?s).*MemAvailable: *(\\d+).*", "$1");
    assumeTrue(Long.parseLong(kibibytes) > 11 << 20, "this needs 11 GiB of free memory");

    Outcome job =
        sandbox
            .convene("-n 2")
            .env(
                "JDK_JAVA_OPTIONS",
                "-Xmx5g -Xms5g -Xmn64m -XX:+UseSerialGC -XX:+UseTransparentHugePages")
            .with(Programs.java(Rank.class.getName()))
            .limit(Duration.ofMinutes(5))
            .run();

    assertThat(job.expect(0).lines())
        .containsExactlyInAnyOrder(
            "2147483639 bytes from 42",
            "2147483640 bytes are too many for an array, which holds 2 GB; unload them to a stream");
  }
}
