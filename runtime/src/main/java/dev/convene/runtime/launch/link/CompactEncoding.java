package dev.convene.runtime.launch.link;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.placement.HostMapper;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Compact encodings of numbers, of bit sets and of placements. */
final class CompactEncoding {
  private CompactEncoding() {}

  /** A zigzag varint: seven bits in each byte, with the sign in the lowest bit. */
  static void number(long value, ByteWriter out) {
    long rest = (value << 1) ^ (value >> 63);
    for (; (rest >>> 7) != 0; rest >>>= 7) {
      out.u8((int) rest | 0x80);
    }
    out.u8((int) rest);
  }

  static long number(ByteReader in) {
    long bits = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      long next = in.u8();
      bits |= (next & 0x7f) << shift;
      if (next < 0x80) {
        return (bits >>> 1) ^ -(bits & 1);
      }
    }
    throw in.malformed("a number has no end");
  }

  /** A count of elements. Each takes at least a byte, which bounds the count. */
  static int count(ByteReader in) {
    return upTo(in.remaining(), in);
  }

  static void bytes(byte[] bytes, ByteWriter out) {
    number(bytes.length, out);
    out.bytes(bytes);
  }

  static byte[] bytes(ByteReader in) {
    return in.bytes(count(in));
  }

  /** For each run of set bits, its length and the gap before it. A zero ends the list. */
  static void bits(BitSet bits, ByteWriter out) {
    for (int at = 0; at < bits.length(); ) {
      int first = bits.nextSetBit(at);
      int end = bits.nextClearBit(first);
      number(end - first, out);
      number(first - at, out);
      at = end;
    }
    number(0, out);
  }

  static BitSet bits(ByteReader in) {
    BitSet bits = new BitSet();
    for (int length; (length = upTo(HostMapper.MAX_RANKS - bits.length(), in)) > 0; ) {
      int first = bits.length() + upTo(HostMapper.MAX_RANKS - bits.length() - length, in);
      bits.set(first, first + length);
    }
    return bits;
  }

  /** The hosts, the size of each program, and then the runs of ranks that share a host. */
  static void placement(Placement placement, ByteWriter out) {
    number(placement.hostCount(), out);
    for (Placement.Stop host : placement.hosts()) {
      bytes(RawText.encode(host.name()), out);
      number(host.node(), out);
    }
    number(placement.appCount(), out);
    for (int app = 0; app < placement.appCount(); app++) {
      number(placement.sizeOf(app), out);
    }
    for (int rank = 0; rank < placement.size(); rank += placement.runLength(rank)) {
      number(placement.runLength(rank), out);
      number(placement.hostOf(rank), out);
    }
    number(placement.universe(), out);
  }

  static Placement placement(ByteReader in) {
    List<Placement.Stop> hosts = new ArrayList<>();
    for (int left = count(in); left > 0; left--) {
      hosts.add(new Placement.Stop(RawText.decode(bytes(in)), upTo(Integer.MAX_VALUE, in)));
    }
    int[] sizes = new int[count(in)];
    int size = 0;
    for (int app = 0; app < sizes.length; app++) {
      sizes[app] = upTo(HostMapper.MAX_RANKS - size, in);
      size += sizes[app];
    }
    int[] hostOfRank = new int[size];
    for (int rank = 0; rank < size; ) {
      int end = rank + upTo(size - rank, in);
      Arrays.fill(hostOfRank, rank, end, upTo(hosts.size() - 1, in));
      rank = end;
    }
    return new Placement(hosts, hostOfRank, sizes, upTo(Integer.MAX_VALUE, in));
  }

  private static int upTo(int limit, ByteReader in) {
    long value = number(in);
    if (value < 0 || value > limit) {
      throw in.malformed(value + " is not from 0 to " + limit);
    }
    return (int) value;
  }
}
