// Takes a layout and stored values in hex. For each, prints its plaintext and a new stored value.
import module java.base;
import org.bouncycastle.jce.provider.BouncyCastleProvider;

final HexFormat hex = HexFormat.of();

byte[] crypt(String layout, int mode, byte[] prefix, byte[] input) throws Exception {
    var key = new SecretKeySpec("0123456789abcdef".getBytes(), "SM4");
    var cipher = Cipher.getInstance(switch (layout) {
        case "gcm" -> "SM4/GCM/NoPadding";
        case "ecb" -> "SM4";
        default -> "SM4/CBC/PKCS7Padding";
    }, "BC");
    cipher.init(mode, key, switch (layout) {
        case "gcm" -> new GCMParameterSpec(128, prefix);
        case "cbc" -> new IvParameterSpec(prefix);
        case "cbc-with-iv" -> new IvParameterSpec("fedcba9876543210".getBytes());
        default -> (AlgorithmParameterSpec) null;
    });
    if (layout.equals("gcm")) cipher.updateAAD("customers.name".getBytes());
    return cipher.doFinal(input);
}

void main(String[] args) throws Exception {
    Security.addProvider(new BouncyCastleProvider());
    var layout = args[0];
    var prefix = new byte[layout.equals("gcm") ? 12 : layout.equals("cbc") ? 16 : 0];
    for (var value : Arrays.copyOfRange(args, 1, args.length)) {
        var stored = new ByteArrayInputStream(hex.parseHex(value));
        var text = crypt(layout, Cipher.DECRYPT_MODE, stored.readNBytes(prefix.length), stored.readAllBytes());
        new SecureRandom().nextBytes(prefix);
        IO.println(hex.formatHex(text));
        IO.println(hex.formatHex(prefix) + hex.formatHex(crypt(layout, Cipher.ENCRYPT_MODE, prefix, text)));
    }
}
