package dev.convene.buffer;

import static dev.convene.buffer.Types.JOBID;
import static dev.convene.buffer.Types.UINT32;
import static dev.convene.buffer.Types.VPID;

import java.util.List;
import java.util.stream.IntStream;

/** The type NAME. Several names are packed by column: all the job ids, and then all the ranks. */
final class ProcessNameType extends Type<ProcessName> {
  ProcessNameType(int id, String name) {
    super(id, name, false);
  }

  @Override
  void write(FieldWriter out, ProcessName name) {
    // What JOBID and VPID would write, without boxing.
    out.tag(UINT32);
    out.bytes.i32(name.jobId());
    out.tag(UINT32);
    out.bytes.i32(name.vpid());
  }

  @Override
  ProcessName read(FieldReader in) {
    in.tag(UINT32);
    int jobId = (int) in.unsigned(Integer.BYTES);
    in.tag(UINT32);
    return new ProcessName(jobId, (int) in.unsigned(Integer.BYTES));
  }

  @Override
  void writeAll(FieldWriter out, List<? extends ProcessName> names) {
    JOBID.writeArray(out, names.stream().mapToInt(ProcessName::jobId).toArray(), 0, names.size());
    VPID.writeArray(out, names.stream().mapToInt(ProcessName::vpid).toArray(), 0, names.size());
  }

  @Override
  List<ProcessName> readAll(FieldReader in, int count) {
    int[] jobIds = JOBID.readArray(in, count, null, 0);
    int[] vpids = VPID.readArray(in, count, null, 0);
    return IntStream.range(0, count).mapToObj(i -> new ProcessName(jobIds[i], vpids[i])).toList();
  }

  @Override
  public int compare(ProcessName first, ProcessName second) {
    int order = JOBID.compare(first.jobId(), second.jobId());
    return order != 0 ? order : VPID.compare(first.vpid(), second.vpid());
  }

  @Override
  public String print(ProcessName name) {
    return name.toString();
  }
}
