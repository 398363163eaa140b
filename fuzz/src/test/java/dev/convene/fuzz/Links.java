package dev.convene.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.convene.runtime.client.control.ControlRequest;
import dev.convene.runtime.client.control.ControlResponse;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.launch.link.CheckIn;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.launch.link.RecordCodec;
import java.io.BufferedReader;
import java.io.StringReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** What Nodes say to each other, and callers to pools, once it is unsealed. */
final class Links implements FuzzTarget {
  private final List<Decoder> decoders;

  Links() {
    Environment variables = Environment.inheriting(Map.of("A", "1"));
    App app =
        new App(
            List.of("x"),
            OptionalInt.of(2),
            variables,
            "/",
            List.of(),
            List.of(),
            Optional.empty());
    JobSpec spec = JobSpec.of("x").apps(List.of(app));
    Placement placement =
        new Placement(List.of(new Placement.Stop("a", 0)), new int[2], new int[] {2}, 2);
    NodeAddress nodeAddress = new NodeAddress("1", "a", 2, 3, List.of("127.0.0.1"));
    ListenSettings listenSettings =
        new ListenSettings(new byte[4], Optional.of("lo"), List.of(1), Duration.ZERO);
    decoders =
        List.of(
            of(
                Message.class,
                new Message.Launch(
                    1, "job", spec, placement, Map.of(), Map.of(), Optional.empty())),
            of(
                Message.class,
                new Message.Exited(1, Map.of(Exit.withCode(1), RankSet.of(3)), RankSet.NONE)),
            of(
                NodeSetup.class,
                new NodeSetup(
                    1,
                    Map.of(0, HostEntry.of("a")),
                    List.of(0, 0),
                    Access.DEFAULT,
                    Map.of(1, nodeAddress),
                    Map.of("A", "b"),
                    7,
                    true)),
            of(ControlRequest.class, new ControlRequest.Submit(1, spec)),
            of(ControlResponse.class, new ControlResponse.Placed(1, 1, placement)),
            new Decoder(
                nodeAddress.toString().getBytes(ISO_8859_1),
                line -> NodeAddress.in(new String(line, ISO_8859_1))),
            new Decoder(
                RecordCodec.toLine(ListenSettings.class, listenSettings).getBytes(ISO_8859_1),
                line ->
                    RecordCodec.readLine(
                        ListenSettings.class,
                        new BufferedReader(new StringReader(new String(line, ISO_8859_1))))),
            of(CheckIn.class, new CheckIn(nodeAddress, new CheckIn.ForJob(3, OptionalInt.of(1)))),
            of(
                CheckIn.class,
                new CheckIn(nodeAddress, new CheckIn.ForPool(Optional.of("p"), OptionalInt.of(4)))),
            of(CheckIn.Answer.class, new CheckIn.Taken("why", Duration.ofSeconds(1))));
  }

  @Override
  public List<byte[]> seeds() {
    return Decoder.seeds(decoders);
  }

  @Override
  public boolean read(byte[] input) {
    return Decoder.read(decoders, input);
  }

  /** A Node passes on what it has read, so that must be fit to be written again. */
  private static <T> Decoder of(Class<T> type, T sample) {
    return new Decoder(
        RecordCodec.encode(type, sample),
        bytes -> RecordCodec.encode(type, RecordCodec.decode(type, bytes)));
  }
}
