package dev.convene.runtime.plan;

import dev.convene.fuzz.TextTarget;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The parameter files of Open MPI and UCX. The first line is also in the variables that lead to
 * them.
 */
public final class ParameterFiles implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of(
        "/opt/mpi/bin:a,b\n# c\nbtl = ^ofi,uct # d\npml=ob1\n--mca osc ^ucx -x UCX_TLS=tcp\n");
  }

  @Override
  public boolean read(String text) {
    String first = text.lines().findFirst().orElse("");
    MpiParameters parameters =
        new MpiParameters(
            Map.of("PATH", first, "OMPI_MCA_mca_param_files", first),
            "/",
            path -> Optional.of(text).filter(_ -> path.endsWith(".conf")));
    parameters.addSite(List.of(first));
    return parameters.has("pml");
  }
}
