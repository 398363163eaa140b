package dev.convene.runtime.launch.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.KDF;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.HKDFParameterSpec;

/**
 * One direction of a link's encryption: AES-256-GCM over numbered records. HKDF derives the keys
 * from the pool's secret and a fresh nonce of each end. A record that is changed, replayed,
 * reordered or from another link fails to decrypt.
 */
final class LinkCipher {
  static final int TAG_SIZE = 16;

  /** Far below the amount that one key of GCM can safely carry. */
  private static final long RECORDS_PER_KEY = 1 << 20;

  /** By name, or the JDK would load every provider that it has. */
  private static final String PROVIDER = "SunJCE";

  private final byte[] secret;
  private final byte[] nonces;
  private final String direction;
  private final Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding", PROVIDER);
  private SecretKey key;
  private long records;

  LinkCipher(byte[] secret, byte[] nonces, String direction) throws GeneralSecurityException {
    this.secret = secret;
    this.nonces = nonces;
    this.direction = direction;
    key = derive();
  }

  /** Makes the JDK set up its ciphers, which the first record would otherwise wait for. */
  static void warmUp() {
    try {
      byte[] record = new byte[2 * TAG_SIZE];
      new LinkCipher(record, record, "warm-up")
          .apply(Cipher.ENCRYPT_MODE, ByteBuffer.allocate(TAG_SIZE), ByteBuffer.wrap(record));
    } catch (GeneralSecurityException expected) {
      // The first link meets the same fault, and reports it.
    }
  }

  /** Encrypts or decrypts all that remains of {@code from}, as the next record. */
  void apply(int mode, ByteBuffer from, ByteBuffer to) throws GeneralSecurityException {
    cipher.init(
        mode,
        key,
        new GCMParameterSpec(8 * TAG_SIZE, ByteBuffer.allocate(12).putLong(4, records).array()));
    // The JDK's fastest code for GCM takes arrays.
    int length =
        cipher.doFinal(
            from.array(),
            from.arrayOffset() + from.position(),
            from.remaining(),
            to.array(),
            to.arrayOffset() + to.position());
    from.position(from.limit());
    to.position(to.position() + length);
    if (++records % RECORDS_PER_KEY == 0) {
      key = derive();
    }
  }

  private SecretKey derive() throws GeneralSecurityException {
    byte[] purpose = ("convene link " + direction + " " + records).getBytes(UTF_8);
    return KDF.getInstance("HKDF-SHA256", PROVIDER)
        .deriveKey(
            "AES",
            HKDFParameterSpec.ofExtract().addIKM(secret).addSalt(nonces).thenExpand(purpose, 32));
  }
}
