package dev.convene.runtime.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.KDF;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.HKDFParameterSpec;

/**
 * One direction of a link's encryption: AES-256-GCM over numbered records, under keys that HKDF
 * draws from the pool's secret and both ends' fresh nonces. A record that is changed, replayed,
 * reordered or from another link does not open.
 */
final class Seal {
  static final int TAG_SIZE = 16;

  /** Far below the amount that one key of GCM can safely carry. */
  private static final long RECORDS_PER_KEY = 1 << 20;

  private final byte[] secret;
  private final byte[] nonces;
  private final String direction;
  private final Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
  private SecretKey key;
  private long records;

  Seal(byte[] secret, byte[] nonces, String direction) throws GeneralSecurityException {
    this.secret = secret;
    this.nonces = nonces;
    this.direction = direction;
    key = derive();
  }

  /** Seals or opens the next record, and returns the length of the result. */
  int apply(int mode, byte[] from, int length, byte[] to, int at) throws GeneralSecurityException {
    cipher.init(
        mode,
        key,
        new GCMParameterSpec(8 * TAG_SIZE, ByteBuffer.allocate(12).putLong(4, records).array()));
    int result = cipher.doFinal(from, 0, length, to, at);
    if (++records % RECORDS_PER_KEY == 0) {
      key = derive();
    }
    return result;
  }

  private SecretKey derive() throws GeneralSecurityException {
    byte[] purpose = ("convene link " + direction + " " + records).getBytes(UTF_8);
    return KDF.getInstance("HKDF-SHA256")
        .deriveKey(
            "AES",
            HKDFParameterSpec.ofExtract().addIKM(secret).addSalt(nonces).thenExpand(purpose, 32));
  }
}
