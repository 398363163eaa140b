import dev.convene.buffer.Buffer;
import dev.convene.buffer.Codec;
import dev.convene.buffer.FieldReader;
import dev.convene.buffer.FieldWriter;
import dev.convene.buffer.Format;
import dev.convene.buffer.Registry;
import dev.convene.buffer.Type;
import dev.convene.buffer.Types;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Value;
import java.util.List;

/**
 * Each rank sends values of its own type to the next. Run it with {@code convene -n 2
 * examples/Buffers.java}.
 */
public class Buffers {
  record Particle(long id, double charge) {}

  static final class ParticleCodec implements Codec<Particle> {
    @Override
    public void write(FieldWriter out, Particle particle) {
      out.write(Types.INT64, particle.id()).write(Types.DOUBLE, particle.charge());
    }

    @Override
    public Particle read(FieldReader in) {
      return new Particle(in.read(Types.INT64), in.read(Types.DOUBLE));
    }
  }

  static final Type<Particle> PARTICLE = Type.structured(100, "PARTICLE", new ParticleCodec());
  static final Format FORMAT = Format.DESCRIBED.withRegistry(Registry.BUILT_IN.with(PARTICLE));

  public static void main(String[] arguments) {
    try (Pmix pmix = Pmix.connect()) {
      int rank = pmix.self().rank();
      int size = pmix.get(Keys.JOB_SIZE);

      // Six decimal places, which is all that the C library writes, would make both charges 0.
      List<Particle> mine =
          List.of(new Particle(2L * rank, -1.602e-19), new Particle(2L * rank + 1, 1.602e-19));
      Buffer out = new Buffer(FORMAT).pack(Types.VPID, rank).packAll(PARTICLE, mine);
      pmix.put(Scope.GLOBAL, "particles", Value.of(out.unload()));
      pmix.commit();
      pmix.fence();

      Value sent = pmix.get(pmix.peer(Math.floorMod(rank - 1, size)), "particles");
      Buffer in = new Buffer(FORMAT).load(sent.asBytes());
      int sender = in.unpack(Types.VPID);
      List<Particle> theirs = in.unpackAll(PARTICLE);
      System.out.println(
          "rank " + rank + " of " + size + " got " + theirs + " from rank " + sender);

      // No rank leaves while another may still need its values.
      pmix.fence();
    }
  }
}
