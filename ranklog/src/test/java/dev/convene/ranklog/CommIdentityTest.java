package dev.convene.ranklog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.ranklog.CommIdentity.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CommIdentityTest {
  private final List<Member> all = Member.ofJob("job", 6);
  private final long world = GlobalId.ofWorld("job");
  private final List<CommTable> ranks =
      IntStream.range(0, 6).mapToObj(rank -> new CommTable("job", 6, rank)).toList();

  @Test
  void membersAgreeThoughTheyTookPartInDifferentCreations() {
    ranks.get(0).derive(world, List.of(all.get(0), all.get(2)));
    List<Member> pair = all.subList(0, 2);
    long first = ranks.get(0).derive(world, pair).id();
    assertThat(ranks.get(1).derive(world, pair).id()).isEqualTo(first);
    assertThat(ranks.get(0).derive(world, pair).id()).isNotEqualTo(first);
    assertThat(ranks.get(0).derive(world, pair.reversed()).id()).isNotEqualTo(first);
  }

  @Test
  void aReusedHandleMeansTheNewCommunicator() {
    CommTable table = ranks.getFirst();
    CommTable.Entry first = table.derive(world, all);
    table.bind(7, first.id());
    table.free(7);
    assertThat(table.byId(first.id())).isEmpty();
    CommTable.Entry second = table.derive(world, all);
    table.bind(7, second.id());
    assertThat(table.byId(second.id())).contains(second);
    table.free(7);
    assertThat(table.byId(second.id())).isEmpty();
    assertThat(second.id()).isNotEqualTo(first.id());
    assertThat(second.localId()).isEqualTo(first.localId() + 1);
  }

  @Test
  void bothSidesGiveAnInterCommunicatorAndItsDuplicateOneId() {
    CommTable parent = ranks.getFirst();
    CommTable child = new CommTable("spawned", 1, 0);
    CommIdentity here = parent.side(parent.self().id());
    CommIdentity there = child.side(child.world().id());
    CommIdentity inter = parent.join(here, there).identity();
    assertThat(child.join(there, here).identity()).isEqualTo(inter);
    assertThat(parent.sideOf(inter.id(), Kind.REMOTE).id()).isEqualTo(there.id());
    assertThat(parent.deriveInter(inter.id(), here.members(), there.members()).id())
        .isEqualTo(child.deriveInter(inter.id(), there.members(), here.members()).id())
        .isNotEqualTo(inter.id());
    assertThat(parent.catalog().merge(child.catalog()).identities())
        .extracting(CommIdentity::kind)
        .containsOnly(Kind.INTRA, Kind.INTER, Kind.LOCAL);
  }

  @Test
  void mergesInAnyOrderAndGroupingGiveOneCatalog() {
    Random random = new Random(1);
    for (int round = 0; round < 40; round++) {
      List<Member> members = new ArrayList<>(all);
      Collections.shuffle(members, random);
      members = members.subList(0, 1 + random.nextInt(6));
      for (Member member : members) {
        CommTable table = ranks.get(member.rank());
        table.rename(table.derive(world, members).id(), "ab".substring(random.nextInt(3)));
      }
    }
    CommCatalog whole =
        ranks.stream().map(CommTable::catalog).reduce(CommCatalog::merge).orElseThrow();
    assertThat(whole.identities()).hasSize(1 + 6 + 40);
    for (int round = 0; round < 50; round++) {
      List<CommCatalog> parts = new ArrayList<>(ranks.stream().map(CommTable::catalog).toList());
      while (parts.size() > 1) {
        Collections.shuffle(parts, random);
        parts.add(parts.removeLast().merge(parts.removeLast()));
      }
      assertThat(parts).containsExactly(whole);
    }
    assertThat(whole.identities()).contains(ranks.getFirst().world().identity());
    assertThat(CommCatalog.fromBytes(whole.toBytes())).isEqualTo(whole);
  }

  @Test
  void aCutCatalogIsRefused() {
    byte[] bytes = ranks.getFirst().catalog().toBytes();
    assertThatThrownBy(() -> CommCatalog.fromBytes(Arrays.copyOf(bytes, bytes.length - 1)))
        .isInstanceOf(MalformedException.class);
  }
}
